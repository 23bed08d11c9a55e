"""The files in an HTTP listing, SFTP folder or S3 prefix."""

from typing import Annotated, Literal

from pydantic import Field

from harvester.common.kinds import Shown
from projects.queries.seeds import Address, FindEngine, Flag, Params, Pattern, ReadSource, SourceFlag, SourceSeed


class FilesParams(Params):
    url: Annotated[
        Address,
        Shown("Address", "A directory listing on the web, sftp://host/folder or s3://bucket/prefix."),
        SourceFlag("The files in an HTTP listing, SFTP folder or S3 prefix.", metavar="URL"),
    ]
    pattern: Annotated[
        Pattern,
        Shown("File names", "Such as prices_*.csv."),
        Flag("The names of those files, such as 'prices_*.csv'."),
    ] = Field("*", examples=["prices_*.csv"])


class FilesSeed(SourceSeed):
    label = "Files"
    lists_dates = True
    lists_typed_pages = True

    kind: Literal["files"]
    params: FilesParams

    def starting_addresses(self) -> list[str]:
        return [self.params.url]

    def describe(self) -> str:
        return f"{self.params.pattern} in {self.params.url}"

    def reader(self, find_engine: FindEngine) -> ReadSource:
        return lambda source: source.list_files(self.params.pattern)
