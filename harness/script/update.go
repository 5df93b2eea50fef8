package script

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/internal/textfile"
	"github.com/forgerig/forgerig/ledger"
)

// changedGoldens returns the files that testscript rewrote in its copy of the archive.
func changedGoldens(original *txtar.Archive, copyPath string) (map[string][]byte, error) {
	updated, err := txtar.ParseFile(copyPath)
	if err != nil {
		return nil, err
	}
	changed := map[string][]byte{}
	for i, file := range updated.Files {
		if !bytes.Equal(file.Data, original.Files[i].Data) {
			changed[file.Name] = file.Data
		}
	}
	return changed, nil
}

// refuseSecrets keeps a secret out of a file that will be committed, where it would not match again either.
func refuseSecrets(goldens map[string][]byte, secrets *ledger.Secrets) error {
	for _, name := range slices.Sorted(maps.Keys(goldens)) {
		if found := secrets.Find(string(goldens[name])); len(found) > 0 {
			return fmt.Errorf("%s was not updated, as it would hold %s", name, found[0])
		}
	}
	return nil
}

// updateGoldens rewrites files inside a scenario, keeping its line ends and permissions.
func updateGoldens(archive *fixtures.Archive, goldens map[string][]byte) error {
	path, err := filepath.EvalSymlinks(archive.Name)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if now, err := fixtures.ReadArchive(path); err != nil || !bytes.Equal(txtar.Format(now.Archive), txtar.Format(archive.Archive)) {
		return fmt.Errorf("%s: the file changed while it ran, so it was not updated", archive.Name)
	}
	for i, file := range archive.Files {
		if data, ok := goldens[file.Name]; ok {
			archive.Files[i].Data = data
		}
	}
	text := txtar.Format(archive.Archive)
	if bytes.Contains(saved, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return textfile.WriteAtomic(path, text, info.Mode().Perm())
}
