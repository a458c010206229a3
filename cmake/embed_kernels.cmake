# Run as a script: writes the files FILES of the folder ROOT to OUTPUT, as C++ initialisers {path, text}.
set(entries "")
foreach(path IN LISTS FILES)
  file(READ ${ROOT}/${path} text)
  string(APPEND entries "{\"${path}\", R\"keel(${text})keel\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${entries}")
