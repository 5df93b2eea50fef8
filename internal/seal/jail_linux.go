package seal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

var (
	devices     = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}
	deviceLinks = map[string]string{
		"/dev/fd": "/proc/self/fd", "/dev/ptmx": "pts/ptmx",
		"/dev/stdin": "fd/0", "/dev/stdout": "fd/1", "/dev/stderr": "fd/2",
	}
	freshMounts = []struct {
		path, kind string
		flags      uintptr
		options    string
	}{
		{"/tmp", "tmpfs", inert, "mode=1777"},
		{"/dev/shm", "tmpfs", inert, "mode=1777"},
		{"/dev/pts", "devpts", unix.MS_NOSUID | unix.MS_NOEXEC, "newinstance,ptmxmode=666"},
		// Read-only, since the kernel lets root write some of its settings with no capability.
		{"/proc", "proc", inert | unix.MS_NOEXEC | unix.MS_RDONLY, ""},
	}
)

// enterJail builds a root in the staging folder, and lets go of the host's.
func enterJail(jail *Jail, t *trust) error {
	for _, fresh := range freshMounts {
		if err := os.MkdirAll(staging+fresh.path, 0o755); err != nil {
			return err
		}
		if err := mount(fresh.kind, staging+fresh.path, fresh.kind, fresh.flags, fresh.options); err != nil {
			return err
		}
	}
	for path, target := range deviceLinks {
		if err := os.Symlink(target, staging+path); err != nil {
			return err
		}
	}
	if err := writeFiles(staging, jail.Files); err != nil {
		return err
	}
	if t != nil {
		if err := writeFiles(staging+systemFolders[0], t.folder()); err != nil {
			return err
		}
	}
	// In order, so that a folder never covers what was shown inside it.
	paths := slices.Concat(devices, jail.ReadOnly, jail.Writable)
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if err := show(path, slices.Contains(jail.Writable, path)); err != nil {
			return fmt.Errorf("show %s: %w", path, err)
		}
	}
	if err := errors.Join(makeReadOnly(staging, 0), unix.Chdir(staging)); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("change the root: %w", err)
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), unix.Chdir("/"))
}

// show makes what a path leads to on the host appear at that path in the jail.
func show(path string, writable bool) error {
	info, err := os.Stat(path)
	if err != nil {
		if writable {
			return err
		}
		return nil
	}
	target := staging + path
	if _, err = os.Lstat(target); err == nil && !writable {
		return nil // a folder above it is shown already, or the jail has its own
	}
	if info.IsDir() {
		err = os.MkdirAll(target, 0o755)
	} else {
		err = writeFiles(filepath.Dir(target), map[string][]byte{filepath.Base(target): nil})
	}
	if err != nil {
		return err
	}
	if err := mount(path, target, "", unix.MS_BIND|unix.MS_REC, ""); err != nil || writable {
		return err
	}
	return makeReadOnly(target, unix.AT_RECURSIVE)
}
