package seal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"golang.org/x/sys/unix"
)

// staging is where the seal's own files are made. Every system has this folder, and the seal's own
// /proc goes on top of it afterwards, so nothing is written to the host and nothing needs removing.
const staging = "/proc"

const inert = unix.MS_NOSUID | unix.MS_NODEV

func setUpFiles(p *plan) error {
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := mount("tmpfs", staging, "tmpfs", inert, "mode=755"); err != nil {
		return err
	}
	defer unix.Umask(unix.Umask(0o022))
	if p.Jail != nil {
		return enterJail(p.Jail, p.Trust)
	}
	if p.InMemory != "" {
		if err := errors.Join(os.Mkdir(p.InMemory, 0o700), mount("tmpfs", p.InMemory, "tmpfs", inert, "mode=700")); err != nil {
			return err
		}
	}
	if p.Capture {
		if err := replaceResolver(); err != nil {
			return err
		}
	}
	if p.Trust != nil {
		if err := replaceTrust(p.Trust); err != nil {
			return err
		}
	}
	if err := makeReadOnly(staging, 0); err != nil {
		return err
	}
	return mount("proc", "/proc", "proc", inert|unix.MS_NOEXEC, "")
}

func replaceResolver() error {
	hostname, _ := os.Hostname()
	sources, _ := os.ReadFile("/etc/nsswitch.conf")
	for path, content := range map[string][]byte{
		"/etc/resolv.conf": []byte("nameserver 127.0.0.1\n"),
		"/etc/hosts":       fmt.Appendf(nil, "127.0.0.1 localhost\n::1 localhost ip6-localhost\n127.0.0.1 %s\n", hostname),
		// Other sources, such as systemd-resolved, ask the host through a socket in the file system.
		"/etc/nsswitch.conf": regexp.MustCompile(`(?m)^\s*hosts:.*$`).ReplaceAll(sources, []byte("hosts: files dns")),
	} {
		if err := replaceFile(content, path); err != nil {
			return err
		}
	}
	return replaceFolder(nil, "/var/run/nscd")
}

func replaceTrust(t *trust) error {
	javaStores := slices.Clone(systemJavaStores)
	if home := os.Getenv("JAVA_HOME"); home != "" {
		javaStores = append(javaStores, home+"/lib/security/cacerts", home+"/jre/lib/security/cacerts")
	}
	if java, err := exec.LookPath("java"); err == nil {
		java, _ = filepath.EvalSymlinks(java)
		javaStores = append(javaStores, filepath.Join(java, "../../lib/security/cacerts"))
	}
	return errors.Join(
		replaceFile(t.PEM, systemBundles...),
		replaceFile(t.Java, javaStores...),
		replaceFolder(t.folder(), systemFolders...),
	)
}

// replaceFile shows content in place of each of the files that exists.
func replaceFile(content []byte, paths ...string) error {
	dir, err := os.MkdirTemp(staging, "")
	if err != nil {
		return err
	}
	if err := writeFiles(dir, map[string][]byte{"file": content}); err != nil {
		return err
	}
	return cover(filepath.Join(dir, "file"), paths)
}

// replaceFolder shows files in place of what is in each of the folders that exists.
func replaceFolder(files map[string][]byte, paths ...string) error {
	dir, err := os.MkdirTemp(staging, "")
	if err != nil {
		return err
	}
	if err := errors.Join(os.Chmod(dir, 0o755), writeFiles(dir, files)); err != nil {
		return err
	}
	return cover(dir, paths)
}

func cover(source string, targets []string) error {
	for _, target := range targets {
		if _, err := os.Stat(target); err != nil {
			continue
		}
		if err := mount(source, target, "", unix.MS_BIND, ""); err != nil {
			return err
		}
	}
	return nil
}

func writeFiles(dir string, files map[string][]byte) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return &fs.PathError{Op: "mount", Path: target, Err: err}
	}
	return nil
}

func makeReadOnly(path string, flags uint) error {
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID}
	if err := unix.MountSetattr(unix.AT_FDCWD, path, flags, &attr); err != nil {
		return &fs.PathError{Op: "make read-only", Path: path, Err: err}
	}
	return nil
}
