// Consignments: which containers to open, the riskiest first.

import { get } from "../api.js";
import { counted, empty, fill, h, number, percent, speak } from "../dom.js";
import { button } from "../keys.js";
import { Pager, searchField } from "../pager.js";
import { thumbnail } from "../picture.js";
import { address, go, note } from "../route.js";
import { showImage } from "../viewer.js";

export const consignments = {
  label: "Consignments",
  needs: "checked",
  help: "Each consignment has one risk and one reason. Enter shows its findings, with the goods outlined; your answers there change its risk at the next check.",
  show,
};

function show(root, { query = "" }, place) {
  const [heading, sheet, controls] = [h("h2"), h(".rows.consignments"), h(".bar.actions")];
  const pager = new Pager({
    noun: "consignment",
    fetch: (part) => get("consignments", { query, ...part }),
    keyOf: ({ consignment }) => consignment,
    draw,
    place,
  });

  function row(item) {
    const { consignment, risk, open, reason, scans, findings } = item;
    const filter = { consignment, all: findings ? null : 1 };
    const zoom = () => {
      let at = 0;
      showImage(scans[0], { step: (direction) => scans[at + direction] && scans[(at += direction)] });
    };
    const isCurrent = item === pager.current;
    const action = (label, key, act) =>
      button(label, isCurrent && key, act, { class: "quiet", tabindex: isCurrent ? 0 : -1 });
    return pager.row(
      item,
      h(
        "td.scan",
        scans.length > 0 && Object.assign(thumbnail(scans[0]), { loading: "lazy", onclick: zoom }),
      ),
      h("th", { scope: "row" }, h("a", { href: address("review", filter), tabindex: -1 }, consignment)),
      h("td.risk", h(open ? "b" : "span.faint", open ? "Open" : "Pass"), ` ${percent(risk)}`),
      h("td.reason", reason),
      h(
        "td.row-actions",
        scans.length > 0 && [
          action("Zoom", "Z", zoom),
          action(findings ? counted(findings, "finding") : "Review", "Enter", () => go("review", filter)),
        ],
      ),
    );
  }

  function draw() {
    const { items, total, reply, current } = pager;
    const titles = { scan: "Scan", name: "Consignment", risk: "Risk", reason: "Reason", "row-actions": "" };
    const headings = Object.entries(titles).map(([name, title]) => h(`th.${name}`, { scope: "col" }, title));
    fill(heading, `${number(reply.open)} of ${counted(total, "consignment")} to open`);
    fill(
      sheet,
      items.length
        ? h("table", h("thead", h("tr", headings)), h("tbody", items.map(row)))
        : empty(query ? "No consignment matches" : "No consignment has a scan"),
    );
    sheet.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
    fill(controls, pager.controls());
    speak(current ? `${current.consignment}. ${current.reason}` : "");
  }

  const search = searchField("Find a container", query, (typed) => {
    note("consignments", { query: (query = typed) });
    pager.load(0);
  });
  fill(root, h(".bar", heading, h("p"), search), sheet, controls);
  pager.load();
  return { refresh: () => pager.load(), reranked: () => pager.load() };
}
