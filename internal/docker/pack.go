package docker

import (
	"bufio"
	"context"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// apartFolder holds this program in an image of the user's own.
const apartFolder = "/.forgerig"

// PackedPath returns where a program of Contents.Programs is in the image.
func PackedPath(program string) string { return "/usr/bin/" + programName(program) }

func programName(program string) string { return filepath.Base(program) }

// addProgram adds a program under a name, with its libraries, or with its interpreter if it is a
// script. Where the host keeps the program makes no difference to the image.
func (t tree) addProgram(ctx context.Context, name, program string) error {
	packed := PackedPath(name)
	if _, added := t[path.Join(rootFolder, packed)]; added {
		return nil
	}
	program, err := filepath.EvalSymlinks(program)
	if err != nil {
		return fmt.Errorf("pack %s: %w", name, err)
	}
	t.put("/bin/"+name, file{link: packed})
	if twin := t.find(program); twin != "" { // one file with many names, as BusyBox is
		t.put(packed, file{link: twin})
		return nil
	}
	if words := shebang(program); len(words) > 0 {
		t.put(packed, file{source: program})
		return t.addInterpreter(ctx, words)
	}
	loader, libraries, err := dependencies(ctx, program)
	if err != nil {
		return err
	}
	if loader != "" {
		t.addLibraries(name, program, append(libraries, loader))
	}
	t.put(packed, file{source: program})
	return nil
}

// addLibraries puts each library where the host has it. A program that finds some by a path
// relative to itself gets a folder of its own with those, where they replace nobody else's.
func (t tree) addLibraries(name, program string, libraries []string) {
	if _, err := os.Stat("/etc/ld.so.cache"); err == nil {
		t.put("/etc/ld.so.cache", file{source: "/etc/ld.so.cache"})
	}
	home := path.Join("/opt", name, "bin")
	for _, library := range libraries {
		relative, isRelative := strings.CutPrefix(library, filepath.Dir(program)+"/")
		if !isRelative {
			t.put(library, file{source: library})
			continue
		}
		t.put(path.Join(home, relative), file{source: library})
		t.put(path.Join(home, name), file{source: program})
		t.put(PackedPath(name), file{link: path.Join(home, name)})
	}
}

func (t tree) addInterpreter(ctx context.Context, words []string) error {
	name := programName(words[0])
	if err := t.addProgram(ctx, name, words[0]); err != nil {
		return err
	}
	t.put(words[0], file{link: PackedPath(name)})
	for _, word := range words[1:] {
		if program, err := exec.LookPath(word); err == nil && name == "env" {
			return t.addProgram(ctx, programName(word), program)
		}
	}
	return nil
}

// addApart adds this program so that it changes nothing in the image and needs nothing from it,
// and returns the command that runs it.
func (t tree) addApart(ctx context.Context, program string) ([]string, error) {
	const binary, folder = apartFolder + "/forgerig", apartFolder + "/lib"
	t.put(binary, file{source: program})
	loader, libraries, err := dependencies(ctx, program)
	if err != nil || loader == "" {
		return []string{binary}, err
	}
	for _, library := range append(libraries, loader) {
		t.put(path.Join(folder, path.Base(library)), file{source: library})
	}
	return []string{path.Join(folder, path.Base(loader)), "--library-path", folder, binary}, nil
}

// shebang returns the words of a script's first line, and none for any other file.
func shebang(program string) []string {
	f, err := os.Open(program)
	if err != nil {
		return nil // the next reader of the file reports it
	}
	defer f.Close()
	line, _ := bufio.NewReader(io.LimitReader(f, 256)).ReadString('\n')
	if command, ok := strings.CutPrefix(line, "#!"); ok {
		return strings.Fields(command)
	}
	return nil
}

// dependencies returns a program's dynamic loader and libraries, as that loader finds them.
// A static program has neither.
func dependencies(ctx context.Context, program string) (loader string, libraries []string, err error) {
	if loader, err = loaderOf(program); loader == "" {
		return "", nil, err
	}
	listing, err := exec.CommandContext(ctx, loader, "--list", program).CombinedOutput()
	if err != nil {
		return "", nil, fmt.Errorf("find the libraries of %s: %w: %s", program, err, strings.TrimSpace(string(listing)))
	}
	for _, match := range regexp.MustCompile(`(?m)^\s*(?:\S+ => )?(/.*) \(0x`).FindAllStringSubmatch(string(listing), -1) {
		libraries = append(libraries, match[1])
	}
	return loader, libraries, nil
}

func loaderOf(program string) (string, error) {
	binary, err := elf.Open(program)
	if err != nil {
		return "", fmt.Errorf("pack %s: it is neither a Linux program nor a script: %w", program, err)
	}
	defer binary.Close()
	for _, segment := range binary.Progs {
		if segment.Type == elf.PT_INTERP {
			loader, err := io.ReadAll(segment.Open())
			return strings.TrimRight(string(loader), "\x00"), err
		}
	}
	return "", nil
}
