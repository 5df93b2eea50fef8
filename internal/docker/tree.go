package docker

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// rootFolder is the folder of a build context that becomes the image's root.
const rootFolder = "root"

// tree is a build context, by file name.
type tree map[string]file

// file has one of its fields set, or none if it is empty.
type file struct {
	source  string // a file of the host
	link    string
	content []byte
}

// put adds a file at its absolute path in the image, unless there is one.
func (t tree) put(name string, f file) {
	name = path.Join(rootFolder, path.Clean(name))
	if _, taken := t[name]; !taken {
		t[name] = f
	}
}

// find returns where the image has a file of the host, or "".
func (t tree) find(source string) string {
	for name, f := range t {
		if f.source == source {
			return strings.TrimPrefix(name, rootFolder)
		}
	}
	return ""
}

// digest depends on names and contents alone: not on times, owners, or where the files come from.
func (t tree) digest() (string, error) {
	hash := sha256.New()
	err := t.writeTar(hash)
	return hex.EncodeToString(hash.Sum(nil)[:16]), err
}

func (t tree) writeTar(w io.Writer) error {
	archive := tar.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if err := t[name].write(archive, name); err != nil {
			return fmt.Errorf("pack %s: %w", path.Base(name), err)
		}
	}
	return archive.Close()
}

func (f file) write(archive *tar.Writer, name string) error {
	if f.link != "" {
		return archive.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: f.link, Mode: 0o777})
	}
	if f.source == "" {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(f.content))}); err != nil {
			return err
		}
		_, err := archive.Write(f.content)
		return err
	}
	source, err := os.Open(f.source)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: info.Size()}); err != nil {
		return err
	}
	_, err = io.Copy(archive, source)
	return err
}
