"""Whatever a folder holds, the page offers a way on."""

from playwright.sync_api import expect

from bagwise import Project
from tests.web.serving import serving


def test_the_source_its_columns_and_its_separator_are_chosen_and_can_be_forgotten(faulty, open_tab):
    rows = (f"{image},old,{'|'.join(tags)}" for image, tags in faulty.tags.items())
    (faulty.folder / "tags - Copy.csv").write_text("\n".join(["image,tags,second opinion", *rows]))
    with serving(faulty.folder) as api:
        tab = open_tab(api)
        expect(tab(".failed")).to_contain_text("several tag sources. Choose one below.")
        expect(tab("[name=source]")).to_have_value("tags.csv (table)")
        tab("[name=source]").select_option("tags - Copy.csv (table)")
        tab("[name=tag_column]").select_option("second opinion")
        tab("[name=separator]").select_option("|")
        tab("text=Read it").click()
        expect(tab(".review")).to_be_visible()
        assert (
            list(Project.open(faulty.folder).workspace.tagging.tag_sets[faulty.image])
            == faulty.tags[faulty.image]
        )

        expect(tab("#options")).to_contain_text("--tag-column")
        tab("#options").click()
        expect(tab(".options")).to_contain_text("--tag-column 'second opinion'")
        tab.page.get_by_label("Forget tag-column").click()
        expect(tab("form.card")).to_contain_text("tags in 'tags'")
        expect(tab("#options")).not_to_contain_text("--tag-column")


def test_an_untagged_folder_opens_on_what_to_do_and_lists_what_cannot_be_read(scans, open_tab):
    (scans / "tags.csv").unlink()
    (scans / "broken.jpg").write_text("not a picture")
    with serving(scans) as api:
        tab = open_tab(api)
        expect(tab(".panels")).to_contain_text("20 images, and no tags yet")
        expect(tab(".unreadable")).to_contain_text("broken.jpg: it is not an image")
        tab("text=Search the images").click()
        expect(tab(".tile")).to_have_count(20)
