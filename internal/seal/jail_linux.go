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
	if err := showAll(jail); err != nil {
		return err
	}
	if err := errors.Join(makeReadOnly(staging, 0), unix.Chdir(staging)); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("change the root: %w", err)
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), unix.Chdir("/"))
}

func showAll(jail *Jail) error {
	// In order, so that a folder never covers what was shown inside it.
	for _, path := range slices.Sorted(slices.Values(slices.Concat(devices, jail.ReadOnly))) {
		info, err := os.Stat(path)
		if _, shown := os.Lstat(staging + path); err != nil || shown == nil {
			continue
		}
		if err := show(path, staging+path, info.IsDir()); err != nil {
			return err
		}
		if err := makeReadOnly(staging+path, unix.AT_RECURSIVE); err != nil {
			return err
		}
	}
	for path, source := range jail.Writable {
		if err := show(source, staging+path, true); err != nil {
			return err
		}
	}
	return nil
}

// show makes what source leads to appear at target.
func show(source, target string, isFolder bool) (err error) {
	if isFolder {
		err = os.MkdirAll(target, 0o755)
	} else {
		err = writeFiles(filepath.Dir(target), map[string][]byte{filepath.Base(target): nil})
	}
	if err != nil {
		return err
	}
	return mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}
