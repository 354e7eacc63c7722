from bagwise import Project


def test_the_report_lists_more_unmatched_scans_and_manifests_than_the_terminal(scans, tmp_path, caplog):
    scanned = sorted(path.stem for path in scans.glob("*.jpg"))
    unscanned = [f"MSCU{number:07}" for number in range(30)]
    rows = (f"{container},8712.00,bicycles" for container in scanned[:4] + unscanned)
    (manifest := tmp_path / "manifest.csv").write_text("\n".join(["container,hs_code,description", *rows]))
    Project.open(scans).check(manifest, ignore=["19*"]).to_html(tmp_path / "report.html")
    notes = (tmp_path / "report.html").read_text("utf-8").split('<ul class="notes">')[1].split("</ul>")[0]
    assert all(name in notes for name in scanned[4:] + unscanned)
    assert "--ignore 19*" in notes
    assert unscanned[0] in caplog.text and unscanned[-1] not in caplog.text
