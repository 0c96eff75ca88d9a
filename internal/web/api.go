package web

import (
	"context"
	"net/http"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"glacis/internal/web/guard"
	"glacis/internal/workspace"
)

const apiPath = "/api/v1"

// The rules of the routes.
var (
	question = guard.Rule{Role: workspace.RoleRead}
	long     = guard.Rule{Role: workspace.RoleRead, Lane: guard.Long}
	change   = guard.Rule{Role: workspace.RoleAdmin, Lane: guard.Change}
)

// api describes each route as it adds it, and puts the guard before it.
type api struct {
	huma.API
	*Server
	rule guard.Rule // of the route that is being added
}

// HandleFunc and ServeHTTP are all that huma asks of a router.
func (a *api) HandleFunc(pattern string, handle func(http.ResponseWriter, *http.Request)) {
	a.mux.Handle(pattern, a.measured(pattern, a.guard.Require(a.rule, http.HandlerFunc(handle))))
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.mux.ServeHTTP(w, r) }

func (s *Server) addAPI() {
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		for _, cause := range causes {
			if detail, ok := cause.(*huma.ErrorDetail); ok { //nolint:errorlint // huma makes it
				message += "; " + detail.Location + ": " + detail.Message
			}
		}
		return guard.Errorf(status, "%s", message)
	}
	config := huma.DefaultConfig("Glacis", s.config.Version)
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = apiPath+"/openapi", "", "", nil
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", func(t reflect.Type, hint string) string {
		for t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if name := huma.DefaultSchemaNamer(t, hint); path.Base(t.PkgPath()) != "alert" || name != "Node" && name != "Sighting" {
			return name
		}
		return "Alert" + t.Name()
	})
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	a := &api{Server: s, rule: question}
	a.API = humago.New(a, config)
	a.addQuestions()
	a.addChanges()
	a.addIncidents()
	a.addExports()
	schemas := config.Components.Schemas
	for name, schema := range schemas.Map() {
		allowNull(schema, schemas.TypeFromRef("#/components/schemas/"+name))
	}
}

// allowNull says what huma leaves out: a field that points to a struct, or is a map, may be null.
func allowNull(s *huma.Schema, t reflect.Type) {
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if own := s.Properties[name]; own != nil && options == "" && (own.Ref != "" && field.Type.Kind() == reflect.Pointer || field.Type.Kind() == reflect.Map) {
			s.Properties[name] = &huma.Schema{AnyOf: []*huma.Schema{own, {Type: "null"}}}
		}
	}
}

func (a *api) operation(route, summary string, rule guard.Rule) huma.Operation {
	method, at, _ := strings.Cut(route, " ")
	a.rule = rule
	return huma.Operation{Method: method, Path: apiPath + at, Summary: summary, Description: "Needs the role " + string(rule.Role) + ".",
		OperationID: huma.GenerateOperationID(method, at, struct{}{}), DefaultStatus: http.StatusOK}
}

type reply[T any] struct{ Body T }

// route adds a route that answers in JSON.
func route[In, Out any](a *api, at, summary string, rule guard.Rule, answer func(context.Context, *In) (Out, error)) {
	huma.Register(a, a.operation(at, summary, rule), func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := answer(ctx, in)
		if err != nil {
			return nil, guard.ProblemOf(err)
		}
		return &reply[Out]{out}, nil
	})
}

// ask adds a route that puts a question to the estate.
func ask[In, Out any](a *api, at, summary string, rule guard.Rule, answer func(context.Context, *workspace.Estate, *In) (Out, error)) {
	route(a, at, summary, rule, func(ctx context.Context, in *In) (out Out, err error) {
		e, err := a.live.Estate()
		if err != nil {
			return out, err
		}
		return answer(ctx, e, in)
	})
}

// stream adds a route that reads or writes a stream by itself, and describes it.
func (a *api) stream(op huma.Operation, gives string, answer any, handle func(http.ResponseWriter, *http.Request) error) {
	schemas := a.OpenAPI().Components.Schemas
	content := func(kind string, of any) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{kind: {Schema: schemas.Schema(reflect.TypeOf(of), true, "")}}
	}
	op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: content(gives, answer)},
		"default": {Description: "Error", Content: content("application/problem+json", guard.Problem{})}}
	a.OpenAPI().AddOperation(&op)
	a.HandleFunc(op.Method+" "+op.Path, func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			guard.Refuse(w, err)
		}
	})
}

func textParameter(name, about string) *huma.Param {
	return &huma.Param{Name: name, In: "query", Description: about, Schema: &huma.Schema{Type: huma.TypeString}}
}

// Ends narrows a question.
type Ends struct {
	From string `query:"from" maxLength:"1000" doc:"Only from this node: a name, id or address"`
	To   string `query:"to" maxLength:"1000" doc:"Only to this node"`
}

// Page is a part of a list.
type Page struct {
	Limit  int `query:"limit" minimum:"1" maximum:"1000" default:"10"`
	Offset int `query:"offset" minimum:"0" maximum:"1000000"`
}

// Budget is what fixes may cost.
type Budget struct {
	Budget float64 `query:"budget" minimum:"0" maximum:"1000" default:"10"`
}

// pageOf asks for a list up to the page's end, and drops what comes before the page.
func pageOf[Out, Item any](p Page, answer func(top int) (*Out, error), list func(*Out) *[]Item) (*Out, error) {
	out, err := answer(p.Offset + p.Limit)
	if err != nil {
		return nil, err
	}
	own := *out
	items := list(&own)
	*items = (*items)[min(p.Offset, len(*items)):]
	return &own, nil
}
