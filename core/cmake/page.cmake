# Builds the report page's script, style and markup into a target, as src/report/page_files.hpp
# declares them. An edit to one of the files makes the next build run this again.
function(sluice_embed_page target)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/src/report/page)
  # The modules become one, so each follows those it imports and no two share a top-level name.
  set(script_files data.js format.js view.js draw.js inspector.js timeline.js main.js)
  set(style_files style.css)
  set(timeline_files timeline.html)

  set(code "#include \"report/page_files.hpp\"\n")
  foreach(name script style timeline)
    string(APPEND code "const std::string_view sluice::report::page_files::${name} = R\"embedded(")
    foreach(file IN LISTS ${name}_files)
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${file})
      file(READ ${folder}/${file} text)
      string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
      string(APPEND code "${text}")
    endforeach()
    string(APPEND code ")embedded\";\n")
  endforeach()

  set(source ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp)
  file(WRITE ${source}.new "${code}")
  file(COPY_FILE ${source}.new ${source} ONLY_IF_DIFFERENT)
  target_sources(${target} PRIVATE ${source})
endfunction()
