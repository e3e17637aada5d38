from studyplatform.recruiting.admin import launch

__all__ = ["launch"]
