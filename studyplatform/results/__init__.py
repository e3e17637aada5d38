"""What a study has gathered: the export, and the report made from it."""
