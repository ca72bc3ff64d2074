import type { SyntaxNode } from "./grammar.js";
import { Code } from "./token-codes.js";

/* What a syntax tree says, with each name as an index into its shape, so that it holds for all code of that shape. */

export const NONE = -1;

/** A name and the members followed from it: `file->f_op->read`, with subscripts, `*` and `&` left out. */
export interface Path {
  root: number;
  /** `cast` makes the root a type, and `call` a function whose result is meant. */
  rootKind: "name" | "cast" | "call";
  members: readonly number[];
  /** Whether the path ends in a subscript. */
  indexed: boolean;
  /** For a call or a cast, the path of its first operand. */
  operand: Path | undefined;
}

export interface Declared {
  name: number;
  /** Its type's tag or typedef name. */
  type: number;
  /** Array dimensions. */
  dimensions: number;
  /** Present for a function. */
  parameters: Declared[] | undefined;
  /** A function or a pointer to one, as far as the declarator shows. */
  callable: boolean;
  /** The brace that opens its initializer. */
  initializer: number;
}

export interface Access {
  /** Ends in the member that is accessed. */
  path: Path;
  use: "read" | "write" | "address";
  /** The access that continues this one: in `d->st.hits`, that of `hits` follows that of `st`. */
  next: Access | undefined;
  /** If the member or its address is a whole argument of a call: the callee, and the argument's position. */
  callee: number;
  position: number;
}

export interface Reading {
  failed: boolean;
  declared: Declared[];
  calls: Path[];
  /** The name in each `(name)(...)`. Only its declaration tells a call from a cast. */
  callsOrCasts: number[];
  accesses: Access[];
  /** Bare identifiers that are passed as arguments. */
  passed: { name: number; callee: Path; position: number }[];
  assignments: { target: Path; value: Path }[];
  /** The type of each compound literal, by its brace. */
  literals: { brace: number; type: number }[];
}

const DECLARATIONS = new Set(["declaration", "field_declaration", "type_definition", "function_definition"]);
const WRAPPERS = new Set(["parenthesized_expression", "cast_expression", "pointer_expression"]);
/** What is done with the expression that is being visited. */
type Role = Omit<Access, "path">;
const READ: Role = { use: "read", next: undefined, callee: NONE, position: 0 };
const WRITE: Role = { use: "write", next: undefined, callee: NONE, position: 0 };
const NO_MEMBERS: readonly number[] = [];

const fieldOf = (node: SyntaxNode | undefined, field: string): SyntaxNode | undefined =>
  node?.children.find((child) => child.field === field);

/** Objects are written out field by field in this file, because spreading is slow. */
function pathFrom(root: number, rootKind: Path["rootKind"] = "name", operand?: Path): Path {
  return { root, rootKind, members: NO_MEMBERS, indexed: false, operand };
}

export function readTree(root: SyntaxNode, failed: boolean, shape: string): Reading {
  const reading: Reading = {
    failed,
    declared: [],
    calls: [],
    callsOrCasts: [],
    accesses: [],
    passed: [],
    assignments: [],
    literals: [],
  };
  const nameAt = (node: SyntaxNode | undefined): number => (node && shape[node.at] === Code.name ? node.at : NONE);

  function typeOf(specifier: SyntaxNode | undefined): number {
    if (specifier?.type === "type_identifier") return nameAt(specifier);
    if (specifier?.type === "type_descriptor") return typeOf(fieldOf(specifier, "type"));
    return specifier?.type === "macro_type_specifier" ? NONE : nameAt(fieldOf(specifier, "name"));
  }

  function pathOf(node: SyntaxNode | undefined): Path {
    switch (node?.type) {
      case "identifier":
        return pathFrom(nameAt(node));
      case "field_expression": {
        const path = pathOf(fieldOf(node, "argument"));
        path.members = [...path.members, nameAt(fieldOf(node, "field"))];
        path.indexed = false;
        return path;
      }
      case "subscript_expression": {
        const path = pathOf(node.children[0]);
        path.indexed = true;
        return path;
      }
      case "parenthesized_expression":
      case "pointer_expression":
      case "update_expression":
        return pathOf(node.children[0]);
      case "cast_expression":
        return pathFrom(typeOf(node.children[0]), "cast", pathOf(node.children[1]));
      case "call_expression": {
        const [callee, list] = node.children;
        return callee?.type === "identifier"
          ? pathFrom(nameAt(callee), "call", pathOf(list?.children[0]))
          : pathFrom(NONE);
      }
      default:
        return pathFrom(NONE);
    }
  }

  function declare(declarator: SyntaxNode | undefined, type: number): Declared {
    const declared: Declared = {
      name: NONE,
      type,
      dimensions: 0,
      parameters: undefined,
      callable: false,
      initializer: NONE,
    };
    // The declarator nearest to the name decides: `(*f)(void)` is a pointer, and `*f(void)` a function.
    for (let node = declarator; node; node = fieldOf(node, "declarator") ?? node.children[0]) {
      if (node.type.endsWith("identifier")) declared.name = nameAt(node);
      else if (node.type === "pointer_declarator") declared.parameters = undefined;
      else if (node.type === "array_declarator") declared.dimensions++;
      else if (node.type === "function_declarator") declared.parameters = parametersOf(node);
      else if (node.type.startsWith("abstract")) break;
      declared.callable ||= node.type === "function_declarator";
    }
    const value = fieldOf(declarator, "value");
    if (value?.type === "initializer_list") declared.initializer = value.at;
    else if (value) assign(pathFrom(declared.name), value);
    return declared;
  }

  function parametersOf(declarator: SyntaxNode): Declared[] {
    const parameters = fieldOf(declarator, "parameters")?.children ?? [];
    return parameters.map((parameter) => declare(fieldOf(parameter, "declarator"), typeOf(fieldOf(parameter, "type"))));
  }

  /** The values that an expression may have: both of `a ? f : g`, and else itself. */
  function valuesOf(node: SyntaxNode | undefined): Path[] {
    let inner = node;
    while (inner && WRAPPERS.has(inner.type)) inner = inner.children.at(-1);
    if (inner?.type !== "conditional_expression") return [uncast(pathOf(node))];
    const chosen = fieldOf(inner, "consequence") ?? fieldOf(inner, "condition");
    return [...valuesOf(chosen), ...valuesOf(fieldOf(inner, "alternative"))];
  }

  function assign(target: Path, node: SyntaxNode | undefined): void {
    for (const value of valuesOf(node)) {
      if (value.root !== NONE || value.members.length > 0) reading.assignments.push({ target, value });
    }
  }

  function call(node: SyntaxNode): void {
    const [target, list] = node.children;
    const callee = uncast(pathOf(target));
    const mayBeCast = target?.type === "parenthesized_expression" && target.children[0]?.type === "identifier";
    if (!mayBeCast) reading.calls.push(...valuesOf(target));
    else if (callee.root !== NONE) reading.callsOrCasts.push(callee.root);
    if (target?.type === "field_expression") visit(fieldOf(target, "argument"));
    else visit(target);
    for (const [position, argument] of list?.children.entries() ?? []) {
      for (const { root, rootKind, members, indexed } of valuesOf(argument)) {
        const isName = root !== NONE && rootKind === "name" && members.length === 0 && !indexed;
        if (isName && !mayBeCast) reading.passed.push({ name: root, callee, position });
      }
      visit(argument, {
        use: "read",
        next: undefined,
        callee: callee.members.length === 0 ? callee.root : NONE,
        position,
      });
    }
  }

  function visit(node: SyntaxNode | undefined, role = READ): void {
    if (!node) return;
    const [first, second] = node.children;
    if (node.type === "call_expression") {
      call(node);
    } else if (node.type === "field_expression") {
      const access = {
        path: pathOf(node),
        use: role.use,
        next: role.next,
        callee: role.callee,
        position: role.position,
      };
      visit(first, { use: "read", next: access, callee: NONE, position: 0 });
      reading.accesses.push(access);
    } else if (node.type === "assignment_expression") {
      visit(first, WRITE);
      visit(second);
      if (second && shape[second.at - 1] === "=") assign(pathOf(first), second);
    } else if (node.type === "update_expression") {
      visit(first, WRITE);
    } else if (node.type === "subscript_expression" || node.type === "parenthesized_expression") {
      visit(first, role);
      visit(second);
    } else if (node.type === "pointer_expression" && shape[node.at] === "&") {
      visit(first, { use: "address", next: undefined, callee: role.callee, position: role.position });
    } else {
      if (node.type === "compound_literal_expression" && second) {
        reading.literals.push({ brace: second.at, type: typeOf(first) });
      }
      const type = DECLARATIONS.has(node.type) ? typeOf(fieldOf(node, "type")) : undefined;
      for (const child of node.children) {
        if (type !== undefined && child.field === "declarator") reading.declared.push(declare(child, type));
        visit(child);
      }
    }
  }

  visit(root);
  reading.declared = reading.declared.filter(({ name }) => name !== NONE);
  return reading;
}

function uncast(path: Path): Path {
  return path.rootKind === "cast" && path.members.length === 0 && path.operand ? uncast(path.operand) : path;
}
