import numpy as np

from bagwise import Project
from bagwise.demo.goods import GOODS
from bagwise.demo.scans import draw_scans
from bagwise.regions.masks import box_mask
from tests.web.serving import serving, write_tags


def test_against_a_reference_undeclared_goods_glow_where_they_are(scans, tmp_path):
    today = tmp_path / "today"
    drawn = draw_scans(today, 4, seed=9, goods=GOODS[:5])
    image, (hidden, *declared) = max(drawn.items(), key=lambda scan: len(scan[1]))
    for other in set(drawn) - {image}:
        (today / other).unlink()
    write_tags(today, {image: [item.description for item in declared]})
    Project.open(today).check(reference=scans)
    with serving(today) as api:
        heat = np.array(api.get("heat", image=image, word=hidden.description)["heat"])
        api.settle()
        [item] = api.get("findings", kind="missing", word=hidden.description, flagged=False)["items"]
        [carrier, *_] = api.post("evidence", finding=item["record"])["strips"][-1]["examples"]
        assert api.http.get("picture", params={"image": carrier["image"], "reference": True}).is_success
    goods = sum(box_mask(box, heat.shape) for box in hidden.boxes) > 0
    assert heat[goods].mean() > 2 * heat[~goods].mean()
