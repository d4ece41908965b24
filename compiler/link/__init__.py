"""The program's object and the runtime's go in; one static Linux executable comes out."""
