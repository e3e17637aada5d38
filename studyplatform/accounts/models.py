from django.contrib.auth.models import AbstractUser


class Researcher(AbstractUser):
    class Meta:
        verbose_name = "researcher"
