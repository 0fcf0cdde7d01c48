// A workload for bench/record.py: an HTTP service that parses, checks, formats, renders and
// compresses the source files of Go's standard library, and a client that keeps it busy.
// Recursion over real syntax trees gives it stacks that keep growing.
//
// Usage: workload DIRECTORY DURATION
package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"encoding/xml"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"html/template"
	"io"
	"log"
	"math/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"sort"
	"time"
)

// A source is a parsed request.
type source struct {
	text      []byte
	positions *token.FileSet
	tree      *ast.File
}

// A section is a node of a syntax tree, in a form that encoders and templates can walk.
type section struct {
	Name     string
	Line     int
	Sections []*section
}

func (s source) outline() *section {
	path := []*section{{}}
	ast.Inspect(s.tree, func(node ast.Node) bool {
		if node == nil {
			path = path[:len(path)-1]
			return true
		}
		child := &section{Line: s.positions.Position(node.Pos()).Line}
		if name, ok := node.(*ast.Ident); ok {
			child.Name = name.Name
		}
		parent := path[len(path)-1]
		parent.Sections = append(parent.Sections, child)
		path = append(path, child)
		return true
	})
	return path[0]
}

var page = template.Must(template.New("section").Parse(
	`<li><a href="#{{.Line}}">{{.Name}}</a>{{range .Sections}}{{template "section" .}}{{end}}</li>`))

var word = regexp.MustCompile(`\b[A-Z]\w+`)

var endpoints = map[string]func(io.Writer, source) error{
	"/format": func(w io.Writer, s source) error { return format.Node(w, s.positions, s.tree) },
	"/json":   func(w io.Writer, s source) error { return json.NewEncoder(w).Encode(s.outline()) },
	"/xml":    func(w io.Writer, s source) error { return xml.NewEncoder(w).Encode(s.outline()) },
	"/html":   func(w io.Writer, s source) error { return page.Execute(w, s.outline()) },
	"/words": func(w io.Writer, s source) error {
		words := word.FindAllString(string(s.text), -1)
		sort.Strings(words)
		return json.NewEncoder(w).Encode(words)
	},
	"/check": func(w io.Writer, s source) error {
		// A file without its package has errors.  They are the reply.
		var problems []string
		config := types.Config{Error: func(err error) { problems = append(problems, err.Error()) }}
		_, _ = config.Check("file", s.positions, []*ast.File{s.tree}, nil)
		return json.NewEncoder(w).Encode(problems)
	},
}

func serve(w http.ResponseWriter, request *http.Request) {
	s := source{positions: token.NewFileSet()}
	var err error
	if s.text, err = io.ReadAll(request.Body); err == nil {
		s.tree, err = parser.ParseFile(s.positions, "file.go", s.text, parser.ParseComments)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Encoding", "gzip")
	packer := gzip.NewWriter(w)
	check(endpoints[request.URL.Path](packer, s))
	check(packer.Close())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: workload DIRECTORY DURATION")
	}
	files, err := filepath.Glob(filepath.Join(os.Args[1], "*", "*", "*.go"))
	check(err)
	if len(files) == 0 {
		log.Fatalf("no Go files under %s", os.Args[1])
	}
	duration, err := time.ParseDuration(os.Args[2])
	check(err)

	server := httptest.NewServer(http.HandlerFunc(serve))
	defer server.Close()
	for end := time.Now().Add(duration); time.Now().Before(end); {
		for path := range endpoints {
			text, err := os.ReadFile(files[rand.Intn(len(files))])
			check(err)
			reply, err := server.Client().Post(server.URL+path, "text/plain", bytes.NewReader(text))
			check(err)
			_, err = io.Copy(io.Discard, reply.Body)
			check(err)
			check(reply.Body.Close())
		}
	}
}
