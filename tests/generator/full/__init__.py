"""Programs in all of Rx that rustc also accepts, with its borrow checker on."""
