from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('participation', '0004_ids_by_value'),
    ]

    operations = [
        migrations.AlterField(
            model_name='event',
            name='kind',
            field=models.CharField(choices=[('shown', 'Shown'), ('play', 'Play'), ('pause', 'Pause'), ('ended', 'Ended'), ('replay', 'Replay'), ('step', 'Step'), ('slide', 'Slide'), ('media_error', 'Media Error'), ('alternative', 'Alternative'), ('hidden', 'Hidden'), ('answered', 'Answered'), ('paste', 'Paste'), ('automation', 'Automation')], max_length=20),
        ),
    ]
