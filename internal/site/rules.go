package site

import "path/filepath"

// RuleFiles calls each with the name and text of every file of rules. Names are relative to the site file.
func (f *File) RuleFiles(each func(name, text string)) error {
	for _, name := range f.Rules {
		path := name.Value
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(f.path), path)
		}
		text, err := readText(path)
		if err != nil {
			return f.Errorf(name.Line, "rules: %w", err)
		}
		each(path, string(text))
	}
	return nil
}
