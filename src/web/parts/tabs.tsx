import type { ReactNode } from "react";
import { Link } from "wouter";

interface TabsProps {
  labels: Record<string, string>;
  current: string;
  urlOf(name: string): string;
}

export function Tabs({ labels, current, urlOf }: TabsProps): ReactNode {
  return (
    <nav className="tabs">
      {Object.entries(labels).map(([name, label]) => (
        <Link key={name} href={urlOf(name)} aria-current={name === current}>
          {label}
        </Link>
      ))}
    </nav>
  );
}
