import { clsx } from "clsx";
import type { ReactNode } from "react";
import { type Layer, MarkedText, outerSpacing } from "../marked-text";
import { overlaps, type Range } from "../split-highlights";
import { CELL_LENGTH, columnsFor, ObjectTable } from "./object-table";
import { placeInLeaf } from "./place-in-leaf";
import { childrenOf, type DataNode, type Field, type Leaf, type ListNode } from "./read-records";

/** A record of up to this many characters is never cut by the edge of the window. */
const WHOLE_LENGTH = 2000;
/** Values up to this length share a line. */
const BRIEF_LENGTH = 40;

/** `shown` and the layers' ranges are offsets into `raw`. */
interface Scene {
  raw: string;
  shown: Range;
  layers: Layer[];
}

interface Props<Node> {
  node: Node;
  scene: Scene;
}

function narrowed({ raw, shown, layers }: Scene, node: DataNode): Scene {
  return {
    raw,
    shown: node.end - node.start <= WHOLE_LENGTH ? { start: node.start - 1, end: node.end + 1 } : shown,
    layers: layers.flatMap(({ ranges, wrap }) => {
      const within = ranges.filter((range) => overlaps(range, node));
      return within.length > 0 ? { ranges: within, wrap } : [];
    }),
  };
}

function isShown({ start, end }: Range, { shown }: Scene): boolean {
  return start <= shown.end && end >= shown.start;
}

function isBrief(node: DataNode, length = BRIEF_LENGTH): boolean {
  return node.kind === "leaf" && node.text.length <= length && !node.text.includes("\n");
}

function LeafText({ node, scene: outer }: Props<Leaf>): ReactNode {
  const { raw, shown, layers } = narrowed(outer, node);
  const { text } = node;
  if (text === "") return <i className="text-xs text-muted">empty</i>;
  const place = (range: Range): Range => placeInLeaf(raw, node, range);
  const stretch = place(shown);
  const placed = layers.map(({ ranges, wrap }) => ({ ranges: ranges.map(place), wrap }));
  return (
    <bdi className={clsx("whitespace-pre-wrap", node.isLiteral && "font-mono text-[0.93em]")}>
      {stretch.start > 0 && "… "}
      <MarkedText
        text={text}
        shown={stretch}
        layers={isBrief(node) ? [...placed, outerSpacing(text)] : placed}
      />
      {stretch.end < text.length && " …"}
    </bdi>
  );
}

function Key(props: Props<Leaf>): ReactNode {
  return (
    <span className="font-mono text-xs leading-5 text-muted">
      <LeafText {...props} />
    </span>
  );
}

/** A few short values, side by side. */
function isFlat(node: DataNode): boolean {
  return node.end - node.start <= WHOLE_LENGTH / 8 && childrenOf(node).every((child) => isBrief(child));
}

function Flat({ node, scene }: Props<Exclude<DataNode, Leaf>>): ReactNode {
  const members: (Partial<Field> & Pick<Field, "value">)[] =
    node.kind === "list" ? node.items.map((value) => ({ value })) : node.fields;
  return (
    <span className="flex flex-wrap gap-1">
      {members.map(({ key, value }) => (
        <span key={value.start} className="min-w-0 rounded bg-sunken px-1.5">
          {key && <Key node={key} scene={scene} />} <Value node={value} scene={scene} />
        </span>
      ))}
    </span>
  );
}

/** A field is beside its key if it is short, and otherwise under it. */
function Fields({ fields, scene }: { fields: Field[]; scene: Scene }): ReactNode {
  return (
    <div className="grid grid-cols-[fit-content(45%)_minmax(0,1fr)] gap-x-3 gap-y-1">
      {fields
        .filter(({ key, value }) => isShown({ start: key.start, end: value.end }, scene))
        .map(({ key, value }) => {
          const isBeside = value.kind === "leaf" ? isBrief(value, CELL_LENGTH) : isFlat(value);
          return (
            <div
              key={key.start}
              className={clsx(
                "col-span-2",
                isBeside && (value.kind === "leaf" ? "contents" : "@sm:contents"),
              )}
            >
              <Key node={key} scene={scene} />
              <div
                className={clsx(!isBeside && "mt-0.5", !isBeside && value.kind !== "list" && "border-l pl-3")}
              >
                <Value node={value} scene={scene} />
              </div>
            </div>
          );
        })}
    </div>
  );
}

/** A table names each key once, so it cannot show one that is repeated or highlighted. */
function fitsRow(item: DataNode, { layers }: Scene): boolean {
  if (item.kind !== "record" || item.end - item.start > WHOLE_LENGTH) return false;
  const isMarked = (key: Leaf): boolean =>
    layers.some(({ ranges }) => ranges.some((one) => overlaps(one, key)));
  return (
    new Set(item.fields.map(({ key }) => key.text)).size === item.fields.length &&
    item.fields.every(
      ({ key, value }) =>
        isBrief(key) &&
        !isMarked(key) &&
        (value.kind === "leaf" ? isBrief(value, CELL_LENGTH) : isFlat(value)),
    )
  );
}

function Items({ node, scene }: Props<ListNode>): ReactNode {
  const items = node.items.filter((item) => isShown(item, scene));
  const records = items.filter((item) => item.kind === "record");
  const columns =
    items.every((item) => fitsRow(item, scene)) &&
    columnsFor(records.map(({ fields }) => fields.map(({ key }) => key.text)));
  if (columns) {
    const rows = records.map((record) => {
      const inRow = narrowed(scene, record);
      const cells = record.fields.map(({ key, value }) => {
        const cell = { content: <Value node={value} scene={inRow} />, width: value.end - value.start };
        return [key.text, cell] as const;
      });
      return { key: record.start, cells: new Map(cells) };
    });
    return <ObjectTable columns={columns} rows={rows} />;
  }
  return (
    <ul className="flex flex-col gap-1.5">
      {items.map((item) => (
        <li
          key={item.start}
          data-record
          className={clsx(item.kind === "list" ? "border-l-2 pl-2" : "rounded-md border px-2 py-1.5")}
        >
          <Value node={item} scene={scene} />
        </li>
      ))}
    </ul>
  );
}

function Value({ node, scene: outer }: Props<DataNode>): ReactNode {
  if (node.kind === "leaf") return <LeafText node={node} scene={outer} />;
  const scene = narrowed(outer, node);
  if (isFlat(node)) return <Flat node={node} scene={scene} />;
  return node.kind === "list" ? (
    <Items node={node} scene={scene} />
  ) : (
    <Fields fields={node.fields} scene={scene} />
  );
}

/** All that lies in a window of the raw text. Nothing is folded away, so no field can hide a planted passage. */
export function RecordView({ root, ...scene }: Scene & { root: DataNode }): ReactNode {
  return (
    <div className="@container text-sm whitespace-normal wrap-anywhere">
      {root.kind === "record" ? (
        <Fields fields={root.fields} scene={scene} />
      ) : (
        <Value node={root} scene={scene} />
      )}
    </div>
  );
}
