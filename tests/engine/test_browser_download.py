import pytest

from harvester.engine.browser.locate import downloaded_browser


@pytest.mark.parametrize("name", ["chrome-headless-shell", "headless_shell"])
def test_downloaded_shell_is_told_from_the_files_beside_it(tmp_path, name):
    folder = tmp_path / "chromium_headless_shell-1260" / "linux64"
    folder.mkdir(parents=True)
    (folder / "LICENSE.headless_shell").touch()
    full_chromium = str(tmp_path / "chromium-1260" / "linux64" / "chrome")
    assert downloaded_browser(full_chromium) == full_chromium

    (folder / name).touch()
    assert downloaded_browser(full_chromium) == str(folder / name)
