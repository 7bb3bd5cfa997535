"""A homework: a different worksheet for each learner, its key, and one learner's marks."""

from common import output_folder

from autograd import draw, explain, mark
from nn import exercise

out = output_folder(__doc__)

for learner, language in ("Hanako", "ja"), ("Taro", "en"):
    loss = exercise([2, 1], seed=learner)
    sheet = draw(loss, show="given", language=language)
    sheet.save(out / f"{learner}.pdf", paper="A4")
    sheet.save(out / f"{learner}.html")  # It marks itself.
    key = explain(loss, lr=0.5, language=language)
    key.save(out / f"{learner}_key.tex")

sheet.save(out / "worksheet.svg")
print(key, end="\n\n")

# Taro has left out the sigmoid's slope, and gone on correctly from there.
answers = {"z_o1": "0,1", "o1": 0.525, "L": 0.276, "dL/do1": 1.05, "do1/dz_o1": 1}
answers |= {"dL/dz_o1": 1.05, "dL/dw1": "−0.525", "dL/dw2": -2.1, "dL/db1": 1.05}
marks = mark(loss, answers)
print(marks)
marks.draw().save(out / "marks.svg")
