from django.http import HttpRequest
from ninja.security import HttpBearer

from projects.accounts.tokens import user_of_token
from projects.models import User


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := user_of_token(token):
            request.user = user
        return user
