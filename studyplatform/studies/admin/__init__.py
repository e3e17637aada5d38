from studyplatform.studies.admin import items, studies

__all__ = ["items", "studies"]
