package docker

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// EnvImageNotes names a folder that lasts for one run. In it the run's processes note which image
// holds what, so that only the first of them reads the files, and none builds an image twice.
const EnvImageNotes = "FORGERIG_IMAGE_NOTES"

// remember returns the image that was noted for the contents, or else notes the one that find returns.
func remember(contents Contents, find func() (Image, error)) (image Image, err error) {
	dir := os.Getenv(EnvImageNotes)
	if dir == "" {
		return find()
	}
	key := sha256.New()
	fmt.Fprintf(key, "%q", contents)
	self, _ := os.Executable()
	for _, program := range append([]string{self}, contents.Programs...) {
		if info, err := os.Stat(program); err == nil {
			fmt.Fprintln(key, info.Size(), info.ModTime().UnixNano())
		}
	}
	err = lockedfile.Transform(filepath.Join(dir, fmt.Sprintf("%x.json", key.Sum(nil))), func(note []byte) ([]byte, error) {
		if len(note) > 0 {
			return note, json.Unmarshal(note, &image)
		}
		if image, err = find(); err != nil {
			return nil, err
		}
		return json.Marshal(image)
	})
	return image, err
}
