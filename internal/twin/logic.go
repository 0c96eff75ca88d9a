package twin

// LogicFile is a file of facts and rules in MulVAL's dialect.
type LogicFile struct {
	Name, Text string
}
