from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("collections_app", "0009_drop_file_and_change_columns"),
    ]

    operations = [
        migrations.AlterModelTable("seen", "collections_app_seen"),
        migrations.RenameModel("Seen", "LastSeenRow"),
        migrations.AlterModelTable("link", "collections_app_link"),
        migrations.RenameModel("Link", "ChainLink"),
        migrations.RenameField("slice", "lead", "origin"),
    ]
