import { Alert, Button, type ButtonProps, Group, Modal, Stack, Text } from "@mantine/core";
import { type ReactNode, useState } from "react";

interface ActionProps extends Pick<ButtonProps, "color" | "variant" | "size"> {
  readonly label: string;
  readonly question: string;
  readonly consequence: string;
  readonly isOffered: boolean;
  /** Identifies the state that the dialog is about. If it changes while the dialog is open, the action is disabled. */
  readonly about?: string;
  /** Resolves to a message if nothing was done. Retries from one opening of the dialog share a request id. */
  readonly act: (requestId: string) => Promise<string | undefined>;
}

interface Dialog {
  readonly about: string;
  readonly isBusy?: boolean;
  readonly error?: string;
}

/** A button with a confirmation dialog. */
export function Action({
  label,
  question,
  consequence,
  isOffered,
  about = "",
  act,
  ...buttonProps
}: ActionProps): ReactNode {
  const [dialog, setDialog] = useState<Dialog>();
  const [requestId, setRequestId] = useState("");
  const close = (): void => setDialog(undefined);
  const isOutdated = dialog !== undefined && !dialog.isBusy && (dialog.about !== about || !isOffered);
  const error =
    dialog?.error ??
    (isOutdated ? "Things have moved on since this was opened. Close it, and look again." : undefined);

  function open(): void {
    // `crypto.randomUUID` is missing from a page that is served over plain HTTP.
    setRequestId(crypto.getRandomValues(new Uint32Array(4)).join("-"));
    setDialog({ about });
  }

  async function confirm(): Promise<void> {
    setDialog({ about, isBusy: true });
    const message = await act(requestId).catch((cause: Error) => cause.message);
    setDialog(message === undefined ? undefined : { about, error: message });
  }

  return (
    <>
      {isOffered && (
        <Button {...buttonProps} onClick={open}>
          {label}
        </Button>
      )}
      {dialog && (
        <Modal
          opened
          onClose={close}
          title={question}
          centered
          closeButtonProps={{ "aria-label": "Close" }}
          styles={{ title: { fontWeight: 600 } }}
        >
          <Stack>
            <Text size="sm">{consequence}</Text>
            {error !== undefined && <Alert color="red">{error}</Alert>}
            <Group justify="flex-end">
              <Button variant="default" onClick={close} data-autofocus>
                Cancel
              </Button>
              <Button
                color={buttonProps.color ?? "indigo"}
                loading={dialog.isBusy ?? false}
                disabled={isOutdated}
                onClick={() => void confirm()}
              >
                {label}
              </Button>
            </Group>
          </Stack>
        </Modal>
      )}
    </>
  );
}

export function unlessChanged({
  outcome,
}: {
  outcome: { changed: boolean; message: string } | undefined;
}): string | undefined {
  return outcome?.changed ? undefined : `Nothing was done: ${outcome?.message}.`;
}
