export type Fact = [name: string, value: string];

/** The facts that are known, in their order. */
export function factsOf(values: Record<string, string | null | undefined>): Fact[] {
  return Object.entries(values).filter((fact): fact is Fact => Boolean(fact[1]));
}

/** Names and their values, in two columns. */
export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl class="facts">
      {facts.map(([name, value]) => (
        <>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </>
      ))}
    </dl>
  );
}
