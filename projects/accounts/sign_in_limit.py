"""Slows down the guessing of passwords."""

from datetime import timedelta

from django.utils import timezone

from projects.models import SignInFailure

WINDOW = timedelta(minutes=15)
# The tight limit counts one name from one address, so that a stranger cannot easily lock a user out.
PER_NAME_AND_ADDRESS = 5
PER_NAME = 50
PER_ADDRESS = 100


def admit_attempt(username: str, address: str) -> bool:
    """Say whether an attempt to sign in may go ahead.

    It counts as failed before the password is checked, or parallel guesses would all get through.
    """
    SignInFailure.objects.filter(at__lt=timezone.now() - WINDOW).delete()
    attempt = SignInFailure.objects.create(username=username.lower()[:150], address=address)
    for_name = SignInFailure.objects.filter(username=attempt.username)
    is_over = (
        for_name.filter(address=address).count() > PER_NAME_AND_ADDRESS
        or for_name.count() > PER_NAME
        or SignInFailure.objects.filter(address=address).count() > PER_ADDRESS
    )
    if is_over:
        attempt.delete()
    return not is_over


def forgive(username: str, address: str) -> None:
    SignInFailure.objects.filter(username=username.lower()[:150], address=address).delete()
