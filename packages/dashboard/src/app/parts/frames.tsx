import { Alert, Center, Group, Loader, Paper, Stack, Text, TextInput, Title } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { type KeyboardEvent, type ReactNode, useRef } from "react";
import type { Live } from "../client/live.ts";

export function Panel({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <Paper component="section" aria-label={title} withBorder p="md">
      <Group justify="space-between" mb="sm">
        <Title order={2} size="h5">
          {title}
        </Title>
        {aside}
      </Group>
      {children}
    </Paper>
  );
}

/** Keeps showing the last value while its call is failing, and says so. */
export function Loaded<Value>({
  live: { value, error },
  children,
}: {
  live: Live<Value>;
  children: (value: Value) => ReactNode;
}): ReactNode {
  if (value === undefined && error === undefined)
    return (
      <Center p="xl">
        <Loader size="sm" aria-label="Loading" />
      </Center>
    );
  return (
    <Stack>
      {error && (
        <Alert color={value === undefined ? "red" : "orange"} py="xs">
          {value === undefined ? "" : "This is out of date: "}
          {error.message}
        </Alert>
      )}
      {value !== undefined && children(value)}
    </Stack>
  );
}

export function Aside({ children }: { children: ReactNode }): ReactNode {
  return (
    <Text size="sm" c="dimmed">
      {children}
    </Text>
  );
}

export function StaleBus(): ReactNode {
  return (
    <Alert color="orange" py="xs">
      The bus is stale. Nothing advances until it is back; aborts still act.
    </Alert>
  );
}

interface SearchProps {
  readonly label: string;
  readonly value: string;
  readonly onChange: (value: string) => void;
  readonly onKeyDown?: (event: KeyboardEvent) => void;
}

export function Search({ label, value, onChange, onKeyDown }: SearchProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useHotkeys([["/", () => input.current?.focus()]]);
  return (
    <TextInput
      ref={input}
      type="search"
      w={340}
      aria-label={label}
      placeholder={`${label} (press /)`}
      value={value}
      onChange={({ currentTarget }) => onChange(currentTarget.value)}
      onKeyDown={onKeyDown}
    />
  );
}

/** Whether each word of the query is in one of the texts. */
export function matches(query: string, ...texts: readonly string[]): boolean {
  const all = texts.join("\n").toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => all.includes(word));
}
