import click

from harvester.cli.store import opened_store
from harvester.home import public_url


@click.command()
@click.argument("name")
@click.option("--admin", is_flag=True, help="Let the user see every project, and manage users.")
@click.option("--reset", is_flag=True, help="Print a new link for a user who exists.")
def user(name: str, admin: bool, reset: bool) -> None:
    """Create a user, and print a link to set the password."""
    if admin and reset:
        raise click.UsageError("--admin is for a new user, so it does not go with --reset.")
    with opened_store():
        from projects.accounts import users

        account = users.find_user(name) if reset else users.create_user(None, name, admin=admin)
        click.echo(users.invite(None, account, public_url()))


@click.command()
@click.argument("name")
def token(name: str) -> None:
    """Print a new API token for a user."""
    with opened_store():
        from projects.accounts import tokens, users

        click.echo(tokens.create_token(None, users.find_user(name), "From the command line")[1])
