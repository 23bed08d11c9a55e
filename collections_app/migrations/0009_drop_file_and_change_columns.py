from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("collections_app", "0008_move_files_and_changes")]

    operations = [
        migrations.RemoveField("capture", "body_sha256"),
        migrations.RemoveField("capture", "rendered_sha256"),
        migrations.RemoveField("capture", "screenshot_sha256"),
        migrations.RemoveField("capture", "images"),
        migrations.RemoveIndex("document", "flapping"),
        migrations.RemoveField("document", "change_fields"),
        migrations.RemoveField("document", "flips"),
    ]
