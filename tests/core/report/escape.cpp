#include "report/escape.hpp"

#include "support/checks.hpp"

using namespace sluice::report;

TEST_CASE("printable keeps good text and spells out control characters") {
  CHECK(printable("größe 模糊 🙂") == "größe 模糊 🙂");
  CHECK(printable("a\nb\tc\r\x1b[2J\x7f") == R"(a\nb\tc\u000d\u001b[2J\u007f)");
  CHECK(printable(std::string_view("a\0b", 3)) == R"(a\u0000b)");
  CHECK(printable("\u009b\u2028\uffff") == R"(\u009b\u2028\uffff)");
}

TEST_CASE("each byte of invalid UTF-8 is replaced") {
  CHECK(printable("a\xffz") == "a\ufffdz");
  CHECK(printable("\x80") == "\ufffd");
  CHECK(printable("\xc3<") == "\ufffd<");
  CHECK(printable("\xe6\xa8") == "\ufffd\ufffd");                      // cut short
  CHECK(printable("\xc0\xbc") == "\ufffd\ufffd");                      // an overlong '<'
  CHECK(printable("\xed\xa0\x80") == "\ufffd\ufffd\ufffd");            // a surrogate
  CHECK(printable("\xf4\x90\x80\x80") == "\ufffd\ufffd\ufffd\ufffd");  // beyond Unicode
}

TEST_CASE("shortened counts columns and cuts between characters") {
  CHECK(shortened("größe", 5) == "größe");
  CHECK(shortened("größere", 5) == "grö..");
  CHECK(shortened("模糊模糊", 7) == "模糊..");
}

TEST_CASE("each format's own syntax is escaped") {
  CHECK(markup("<a b=\"c\" d='&'>") == "&#60;a b=&#34;c&#34; d=&#39;&#38;&#39;&#62;");
  CHECK(dot_text("\"\\N&lt;\n") == R"(\"\\N&amp;lt;\\n)");
  CHECK(json_string("</script>\"\\\n") == R"("\u003c/script>\u0022\u005c\n")");
}

TEST_CASE("a CSV field is one field, and no formula") {
  CHECK(csv_field("sync-pinned") == "sync-pinned");
  CHECK(csv_field("").empty());
  CHECK(csv_field("a,b") == R"("a,b")");
  CHECK(csv_field("a;=b") == R"("a;=b")");
  CHECK(csv_field("say \"x\"") == R"("say ""x""")");
  CHECK(csv_field("a\n=b") == R"(a\n=b)");
  CHECK(csv_field("\t=1") == R"(\t=1)");
  for (const std::string formula : {"=1+1", "+1", "-1", "@SUM(A1)", "  =1"}) {
    CHECK(csv_field(formula) == "'" + formula);
  }
  CHECK(csv_field("=A(1,2)") == R"x("'=A(1,2)")x");
}
