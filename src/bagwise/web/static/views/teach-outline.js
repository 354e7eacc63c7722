// The outline of a region, over its picture.

const SVG = "http://www.w3.org/2000/svg";

function drawn(tag, attributes) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** Draw `loops` of points, in shares of the image, and dim what lies outside them. */
export function outlineOverlay(loops) {
  const edges = loops.map((points) => `M${points.join(" ")}z`).join("");
  const svg = drawn("svg", {
    class: "outline",
    viewBox: "0 0 1 1",
    preserveAspectRatio: "none",
    "aria-hidden": true,
  });
  svg.append(
    drawn("path", { class: "outside", d: `M0 0h1v1h-1z${edges}` }),
    drawn("path", { class: "halo", d: edges }),
    drawn("path", { class: "edge", d: edges }),
  );
  return svg;
}
