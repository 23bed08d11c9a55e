from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0006_query_uses"),
        ("scheduling", "0005_find_query_uses"),
    ]
    operations = [
        migrations.RemoveField(model_name="savedquery", name="batch_id"),
        migrations.RemoveField(model_name="savedquery", name="collection_id"),
    ]
