package script

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const extension = ".txtar"

// Scenario is one .txtar file.
type Scenario struct {
	// Name is the path without its extension, from the working folder and with forward slashes.
	// It is the same however the file was found.
	Name string `json:"name"`
	File string `json:"file"`
}

// Find lists the scenarios in files and folders, recursively and in order of name.
// A path that holds none is an error. Hidden folders, node_modules and vendor are not searched.
func Find(paths ...string) ([]Scenario, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	var found []Scenario
	for _, path := range paths {
		files, err := scenarioFiles(path)
		if err != nil {
			return nil, err
		} else if len(files) == 0 {
			return nil, fmt.Errorf("no scenario (*%s) in %s; `forgerig init` writes a first one", extension, path)
		}
		for _, file := range files {
			name := filepath.Clean(file)
			if relative, err := filepath.Rel(cwd, file); err == nil && filepath.IsLocal(relative) {
				name = relative
			}
			found = append(found, Scenario{Name: filepath.ToSlash(strings.TrimSuffix(name, filepath.Ext(name))), File: file})
		}
	}
	slices.SortStableFunc(found, func(a, b Scenario) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(found, func(a, b Scenario) bool { return a.Name == b.Name && filepath.Ext(a.File) == filepath.Ext(b.File) }), nil
}

func scenarioFiles(root string) ([]string, error) {
	if info, err := os.Stat(root); err != nil {
		if _, byName := os.Stat(root + extension); byName == nil { // as the results name it
			return []string{root + extension}, nil
		}
		return nil, err
	} else if !info.IsDir() {
		return []string{root}, nil
	}
	var files []string
	// The final separator makes the walk follow a root that is a link.
	root += string(filepath.Separator)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		if entry.IsDir() && (hidden || entry.Name() == "node_modules" || entry.Name() == "vendor") {
			return fs.SkipDir
		}
		if !entry.IsDir() && !hidden && strings.EqualFold(filepath.Ext(path), extension) {
			files = append(files, path)
		}
		return nil
	})
	return files, err
}
