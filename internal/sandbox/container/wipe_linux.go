package container

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/forgerig/forgerig/internal/tempdir"
)

// wipeContainer removes what a command that has ended left behind, or says why some of it stays.
func wipeContainer() error {
	for { // they have all been killed
		if _, err := unix.Wait4(everyOther, nil, 0, nil); errors.Is(err, unix.ECHILD) {
			break
		}
	}
	tables, _ := filepath.Glob("/proc/sysvipc/*")
	for _, table := range tables {
		if rows, _ := os.ReadFile(table); bytes.Count(rows, []byte("\n")) > 1 {
			return errors.New("the command left System V objects")
		}
	}
	var errs []error
	for _, folder := range writable {
		errs = append(errs, os.Chmod(folder, 0o755))
	}
	for _, folder := range slices.Concat(writable, []string{"/dev/shm", "/dev/mqueue"}) {
		entries, err := os.ReadDir(folder)
		errs = append(errs, err)
		for _, entry := range entries {
			errs = append(errs, tempdir.Remove(filepath.Join(folder, entry.Name())))
		}
	}
	return errors.Join(errs...)
}
