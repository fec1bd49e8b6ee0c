package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
)

// A failure ends the run. It is a panic, so that the servers are stopped and
// the scratch folder is removed on the way out.
type failure string

func fail(format string, args ...any) { panic(failure(fmt.Sprintf(format, args...))) }

func check(err error) {
	if err != nil {
		fail("%v", err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// output runs a command that has to succeed.
func output(cmd *exec.Cmd) []byte {
	out, err := cmd.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		fail("%s: %v\n%.500s%.500s", cmd, err, out, exit.Stderr)
	}
	return must(out, err)
}

func exitOnFailure() {
	switch cause := recover().(type) {
	case nil:
	case failure:
		fmt.Fprintln(os.Stderr, cause)
		os.Exit(1)
	default:
		panic(cause)
	}
}
