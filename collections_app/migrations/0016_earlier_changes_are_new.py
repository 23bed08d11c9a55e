import hashlib

from django.apps.registry import Apps
from django.db import migrations

_ROWS_PER_STEP = 5_000


def open_reviews(apps: Apps, schema_editor: object) -> None:
    review = apps.get_model("collections_app", "Review")
    captures = apps.get_model("collections_app", "Capture").objects.exclude(kind="addition").order_by("pk")
    of_change = [f"document__change__{name}" for name in ("significance", "digests", "flips")]
    rows = captures.values_list("pk", "collection", "kind", *of_change)
    last = 0
    while step := list(rows.filter(pk__gt=last)[:_ROWS_PER_STEP]):
        reviews = []
        for pk, collection_id, kind, significance, digests, flips in step:
            opened = review(capture_id=pk, collection_id=collection_id, significance="major")
            if kind == "version" and significance:
                opened.significance = significance
            if kind == "version" and digests:
                opened.likeness = hashlib.sha256(f"{digests[0]} {digests[1]} {flips}".encode()).hexdigest()[:32]
            reviews.append(opened)
        review.objects.bulk_create(reviews, ignore_conflicts=True)
        last = step[-1][0]


class Migration(migrations.Migration):
    dependencies = [
        ("collections_app", "0015_reviews"),
    ]

    operations = [
        migrations.RunPython(open_reviews, migrations.RunPython.noop),
    ]
