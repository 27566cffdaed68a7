// Package abort carries an error out of the depths of a step, where nothing can be done about it.
package abort

type aborted struct{ err error }

// If ends the work under way, up to the nearest Catch, unless err is nil.
func If(err error) {
	if err != nil {
		panic(aborted{err})
	}
}

// Catch must be deferred. It stores the error that If was given.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case aborted:
		*err = cause.err
	default:
		panic(cause)
	}
}
