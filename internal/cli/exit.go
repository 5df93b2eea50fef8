package cli

import (
	"context"
	"errors"
)

const (
	statusFailed   = 1
	statusBadInput = 2
)

// exitError carries an exit status. Any other error is bad input or usage, as cobra's own are.
type exitError struct {
	status int
	err    error
}

func (e *exitError) Error() string {
	if e.err == nil {
		return ""
	}
	return e.err.Error()
}

func (e *exitError) Unwrap() error { return e.err }

// failed marks an error as a failure of the work, and not of the input. It passes nil through.
func failed(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{statusFailed, err}
}

// exitWith ends the command with a status and no message of its own.
func exitWith(status int) error {
	if status == 0 {
		return nil
	}
	return &exitError{status: status}
}

// exitStatus follows the shell for a command that a signal cut short: 130 for SIGINT, 143 for SIGTERM.
func exitStatus(ctx context.Context, err error) int {
	if err == nil {
		return 0
	}
	exit, hasStatus := errors.AsType[*exitError](err)
	if hasStatus && exit.err == nil {
		return exit.status
	}
	if stopped, ok := errors.AsType[signalError](context.Cause(ctx)); ok {
		return 128 + int(stopped.signal)
	}
	if hasStatus {
		return exit.status
	}
	return statusBadInput
}
