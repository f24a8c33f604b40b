// What the server replies to each request. `hitherto/explorer/` makes these. Times are in ms.

type Standing =
  | "true"
  | "possibly"
  | "ended"
  | "later"
  | "planned"
  | "cancelled"
  | "hypothetical"
  | "negated"
  | "note";
type Tally = Partial<Record<Standing, number>>;

interface Paging {
  page: number;
  size: number;
  total: number;
}

interface Extents {
  valid: [number, number] | null;
  learned: number[];
  now: number;
}

interface Entity {
  id: string;
  name: string;
  type: string | null;
  space: string;
}

/** A sentence has each name between two NULs. */
interface Worded {
  sentence: string;
  validity: string;
  superseded?: boolean;
}

interface Statement extends Worded {
  id: string;
  space: string;
  text: string;
  kind: "fact" | "event" | "note";
  standing: Standing;
  /** The earliest and latest start, and the earliest and latest end. Null is unbounded. */
  ranges: (number | null)[];
  momentary: boolean;
  participants: (Entity & { role: string })[];
  /** The exclusive rule by which it and another possible fact cannot both hold. */
  rule?: string;
  /** What finds it, if it is derived, and so has no id. */
  pattern?: string;
}

interface Version extends Worded {
  confidence: number;
  importance: number;
  learned_at: string;
  replaced_at: string | null;
}

interface Claim extends Record<"text" | "source" | "quote" | "because" | "skipped", string | null> {
  claim: string;
  id: string;
  learned_at: string;
  row: number | string | null;
}

interface Declaration {
  kind: "entity" | "fact" | "event" | "rule";
  name: string;
  parent: string | null;
  description: string | null;
  text: string;
}

interface Change extends Worded {
  kind: string;
  date: string | null;
  certain: boolean;
  id: string;
  space: string;
  before: Worded | null;
}

interface Found extends Entity {
  other_names: string[];
  fact: string | null;
}

interface Opened extends Entity {
  asked: string;
  is_known: boolean;
  other_names: string[];
}

type Link = { space: string } & (
  | { entity: string }
  | { statement: string }
  | { pattern: string; validity: string }
);
type Cell = null | boolean | number | string | { text: string; links: Link[] } | Cell[];

interface Chart {
  /** Each period's literal, start and end. */
  periods: [string, number, number][];
  lines: { name: string; column: string; values: (number | null)[] }[];
  line_count: number;
}

interface Replies {
  spaces: { own: string[]; all: string[] };
  store: Extents & { declarations: Declaration[]; timezone: string };
  counts: {
    standings: Tally;
    predicates: Record<string, Tally>;
    entities: number;
    types: Record<string, number>;
    busiest: (Entity & { statements: number })[];
  };
  period: { instant: number; day: number };
  search: { found: Found[]; total: number; only_near: boolean };
  graph: Extents & {
    opened: Opened[];
    missing: string[];
    statements: Statement[];
    paging: Paging;
    standings: Tally;
    predicates: Record<string, number>;
    at: number;
  };
  statement: { first_learned: string } | StatementHistory;
  derived: { statements: Statement[]; paging: Paging };
  explanation: { statement: null } | Explanation;
  query: {
    columns: string[];
    rows: Cell[][];
    block: Paging;
    notices: string[];
    /** Its own clauses, by the slider that each overrides; "" where the verb has no use for one. */
    clauses: { as_of?: string; known_at?: string };
    chart: Chart | null;
  };
  download: { csv: string };
  changes: {
    entity: Entity | null;
    kinds: Record<string, number>;
    changes: Change[];
    paging: Paging;
  };
}

interface StatementHistory {
  statement: Statement;
  retracted_at: string | null;
  versions: Version[];
  versions_paging: Paging;
  claims: Claim[];
  claims_paging: Paging;
}

interface Explanation {
  statement: Statement;
  rule: string;
  premises: Statement[];
  other_spells: Statement[];
  spell_count: number;
}
