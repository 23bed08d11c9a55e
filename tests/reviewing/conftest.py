import pytest

from tests.support.people import words
from tests.support.site import article


def titles(page):
    return [words(link) for link in page.select("#feed a.fw-semibold")]


def publish(site, **fees):
    """Serve one page for each keyword, with that as its title."""
    return [
        site.serve(f"/{name}", article(f"The fee for {name} is {fee} euros.", title=name)) for name, fee in fees.items()
    ]


@pytest.fixture
def job(site, analyst):
    """Its pages are dogs, cats and birds. Each has changed once, and only those three changes are new."""
    job = analyst.job(*publish(site, dogs=10, cats=20, birds=30), render="never")
    job.run()
    analyst.submit("/changes/", "#review-all")
    publish(site, dogs=11, cats=21, birds=31)
    job.edits = {line["url"].rpartition("/")[2]: line["document_id"] for line in job.run()["log"]}
    return job


@pytest.fixture
def colleague(analyst, job, join):
    return join(analyst, job.project, "analyst", "colleague")
