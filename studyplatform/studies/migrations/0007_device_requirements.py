from typing import Any

import django.core.validators
import studyplatform.studies.models
from django.db import migrations, models


def give_each_its_own_code(apps: Any, schema_editor: Any) -> None:
    """Adding the column draws one code for all of them."""
    studies = apps.get_model('studies', 'Study').objects.using(schema_editor.connection.alias)
    for pk in list(studies.values_list('pk', flat=True)):
        code = studyplatform.studies.models.random_code()
        studies.filter(pk=pk).update(code_incompatible_device=code)


class Migration(migrations.Migration):

    dependencies = [
        ('studies', '0006_pre_test'),
    ]

    operations = [
        migrations.AddField(
            model_name='study',
            name='code_incompatible_device',
            field=models.CharField(default=studyplatform.studies.models.random_code, max_length=40, validators=[django.core.validators.RegexValidator('^[A-Za-z0-9_-]*$', 'Use letters, digits, _ and - only.')], verbose_name='code for an incompatible device'),
        ),
        migrations.AddField(
            model_name='study',
            name='min_screen_height',
            field=models.PositiveIntegerField(blank=True, help_text='Small laptops have 720.', null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(4000)], verbose_name='least screen height'),
        ),
        migrations.AddField(
            model_name='study',
            name='min_screen_width',
            field=models.PositiveIntegerField(blank=True, help_text='In CSS pixels. Phones have about 400, tablets 750 to 1,200, and laptops 1,280 or more.', null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(4000)], verbose_name='least screen width'),
        ),
        migrations.AddField(
            model_name='study',
            name='needs_video',
            field=models.BooleanField(default=False, help_text='A short test clip must play before a place is given.', verbose_name='video must play'),
        ),
        migrations.AddField(
            model_name='study',
            name='record_quality_signs',
            field=models.BooleanField(default=False, help_text='For the flags in the monitor and the export. The consent page then lists what is recorded.', verbose_name='record pasting and signs of automation'),
        ),
        migrations.AddField(
            model_name='study',
            name='return_url_incompatible_device',
            field=models.CharField(blank=True, max_length=500, validators=[django.core.validators.RegexValidator('^(https://[^\\s/?#\\x00]+[^\\s\\x00]*)?$', 'Enter an address that begins https://.')], verbose_name='return address for an incompatible device'),
        ),
        migrations.RunPython(give_each_its_own_code, migrations.RunPython.noop),
    ]
