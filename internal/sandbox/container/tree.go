package container

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/sandbox"
	"github.com/forgerig/forgerig/internal/tunnel"
)

// maxFiles bounds what one transfer can create, since an empty file counts for no bytes.
const maxFiles = 1_000_000

// sendTree sends the named files and folders of dir, and the folders on the way to them. It follows no link.
func sendTree(t *tunnel.Tunnel, stream, dir string, names []string) error {
	conn, err := t.Open(stream)
	if err != nil {
		return err
	}
	defer conn.Close()
	files, archive := os.DirFS(dir), tar.NewWriter(conn)
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case slices.ContainsFunc(names, func(wanted string) bool { return isWithin(name, wanted) || isWithin(wanted, name) }):
			return sendFile(archive, files, name, entry)
		case entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		return err
	}
	return archive.Close()
}

func isWithin(name, folder string) bool {
	return folder == "." || name == folder || strings.HasPrefix(name, folder+"/")
}

func sendFile(archive *tar.Writer, files fs.FS, name string, entry fs.DirEntry) error {
	switch entry.Type() {
	case fs.ModeDir:
		return archive.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeDir})
	case fs.ModeSymlink:
		target, err := fs.ReadLink(files, name)
		if err != nil {
			return err
		}
		return archive.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target})
	case 0:
	default:
		return fmt.Errorf("%s is not a regular file", path.Join(sandbox.Root, name))
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: int64(info.Mode().Perm()), Size: info.Size()}); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}

// receiveTree writes what sendTree sent into dir. Nothing that it is sent can reach outside dir.
func receiveTree(t *tunnel.Tunnel, stream, dir string, limit int64) error {
	conn, err := t.Listen(stream).Accept()
	if err != nil {
		return err
	}
	defer conn.Close()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	archive, left := tar.NewReader(conn), limit
	for range maxFiles {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if left -= header.Size; left < 0 {
			return fmt.Errorf("%s is over the limit of %d MiB", path.Join(sandbox.Root, header.Name), limit>>20)
		}
		if err := receiveFile(root, header, archive); err != nil {
			return err
		}
	}
	return fmt.Errorf("there are more than %d files", maxFiles)
}

func receiveFile(root *os.Root, header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeDir:
		return root.Mkdir(header.Name, 0o755)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	}
	_, err := sandbox.Create(root, header.Name, fs.FileMode(header.Mode).Perm()|0o400, content)
	return err
}
