//go:build unix

package tempdir

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// lockName is the file that a folder's maker keeps locked. Unlike a process id, a lock means the same in every namespace.
const lockName = ".forgerig-lock"

// claim returns nil where files cannot be locked, and the folder is then never swept.
func claim(dir string) io.Closer {
	// The file gets its name only once it is locked, or a sweep could take it for abandoned.
	file, err := os.CreateTemp(dir, lockName)
	if err != nil {
		return nil
	}
	if !tryLock(file) || os.Rename(file.Name(), filepath.Join(dir, lockName)) != nil {
		_ = file.Close()
		return nil
	}
	return file
}

func tryLock(file *os.File) bool {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}

// sweep removes this user's folders whose maker has died. What it cannot remove is no reason to fail this run.
func sweep() {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if info, err := entry.Info(); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		dir := filepath.Join(os.TempDir(), entry.Name())
		if file, err := os.Open(filepath.Join(dir, lockName)); err == nil {
			if tryLock(file) {
				_ = Remove(dir)
			}
			_ = file.Close()
		}
	}
}
