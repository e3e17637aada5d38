"""What is agreed with a recruiter: Prolific's studies, every submission, and the payments."""
