"""The kinds of goods that the demo ships, each with its Harmonised System code and its sketch."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from bagwise.core.arrays import Floats
from bagwise.demo.sketch import MINERAL, ORGANIC, STEEL, Sketch

Drawing = Callable[[Sketch], None]


@dataclass(frozen=True)
class Goods:
    code: str
    description: str
    size: float
    """An item's usual longer side, in container heights. Small things are drawn larger than life."""
    tilt: float
    """How far an item may lean, in degrees."""
    draw: Drawing

    @cached_property
    def depth(self) -> Floats:
        sketch = Sketch()
        self.draw(sketch)
        return sketch.depth()


GOODS: list[Goods] = []


def goods(code: str, description: str, *, size: float, tilt: float = 3) -> Callable[[Drawing], None]:
    return lambda draw: GOODS.append(Goods(code, description, size, tilt, draw))


@goods("8712.00", "bicycles", size=0.85, tilt=8)
def bicycle(s: Sketch) -> None:
    s.disc(2 * ORGANIC, "20,50 80,50", 19, wall=2.4)
    s.rays(STEEL, "20,50 80,50", (0, 17), count=14, width=0.4)
    s.line(1.6 * STEEL, 2, "20,50 37,24 70,24 46,51 20,50", "46,51 35,17", "80,50 68,14 76,12")
    s.disc(STEEL, "46,51", 5)
    s.line(3 * ORGANIC, 3.5, "29,16 41,16")


@goods("8703.23", "passenger cars", size=1.3, tilt=2)
def car(s: Sketch) -> None:
    s.plate(0.7 * STEEL, "1,46 2,33 15,31 27,17 57,17 72,31 95,35 99,40 99,46")
    s.plate(-0.55 * STEEL, "21,31 29,20 41,20 41,31", "44,31 44,20 56,20 67,31")
    s.line(ORGANIC, 4, "26,28 30,41 39,41", "46,27 49,41 58,41")
    s.box(STEEL, "75,35 92,43", radius=2)
    s.disc(3 * ORGANIC, "21,46 79,46", 9, wall=3.5)
    s.disc(STEEL, "21,46 79,46", 5.5)


@goods("8711.20", "motorcycles", size=0.95)
def motorcycle(s: Sketch) -> None:
    s.disc(3 * ORGANIC, "17,55 83,55", 16, wall=5)
    s.rays(STEEL, "17,55 83,55", (0, 11), count=5, width=2)
    s.line(1.5 * STEEL, 3, "83,55 68,17 60,14", "17,55 42,53", "10,49 36,61 56,61", "22,52 32,34")
    s.box(2 * STEEL, "38,40 61,58", radius=4)
    s.blob(1.5 * STEEL, "42,36 50,23 68,24 70,38", "72,22 80,21 80,32 73,30")
    s.blob(3 * ORGANIC, "4,26 26,28 44,30 44,40 18,37")


@goods("8701.92", "farm tractors", size=1.05, tilt=1)
def tractor(s: Sketch) -> None:
    s.line(1.5 * STEEL, 2.5, "16,40 19,8 48,8 54,38", "14,7 52,7", "76,36 76,16", "44,29 52,38")
    s.plate(1.2 * STEEL, "22,38 93,36 96,56 24,58")
    s.disc(3 * ORGANIC, "26,56", 22, wall=9)
    s.rays(3 * ORGANIC, "26,56", (21, 25), count=18, width=4)
    s.disc(3 * ORGANIC, "83,67", 14, wall=6)
    s.disc(STEEL, "26,56 83,67", 7)


@goods("4011.10", "car tyres", size=0.45, tilt=20)
def tyre(s: Sketch) -> None:
    s.disc(2 * ORGANIC, "50,50", 47, wall=22)
    s.disc(2 * ORGANIC, "50,50", 47, wall=7)
    s.rays(3 * ORGANIC, "50,50", (41, 50), count=32, width=6)
    s.disc(STEEL, "50,50", 27, wall=2)


@goods("2204.21", "bottles of wine", size=0.48)
def bottle(s: Sketch) -> None:
    s.turned(3.5 * MINERAL, "5,0 5,5 4,6 5,27 11,35 14,43 14,99", wall=2)
    s.turned(2 * ORGANIC, "3,26 9,35 12,43 12,96")
    s.line(2 * MINERAL, 3, "38,97 62,97", "47,2 53,2")


@goods("9202.90", "guitars", size=0.8, tilt=18)
def guitar(s: Sketch) -> None:
    s.blob(1.7 * ORGANIC, "50,42 66,42 67,57 59,65 73,76 72,99 28,99 27,76 41,65 33,57 34,42 50,42")
    s.disc(-1.4 * ORGANIC, "50,62", 6)
    s.plate(2.5 * ORGANIC, "47,55 48,13 45,12 46,0 54,0 55,12 52,13 53,55", "42,81 58,81 58,85 42,85")
    s.line(STEEL, 0.4, "48,83 49,6", "50,83 50,6", "52,83 51,6")
    s.disc(2 * STEEL, "44,3 44,7 44,11 56,3 56,7 56,11", 1.4)


@goods("9205.10", "trumpets", size=0.75, tilt=20)
def trumpet(s: Sketch) -> None:
    s.plate(1.2 * STEEL, "4,38 68,38 84,35 93,30 99,22 99,58 93,50 84,45 68,42 4,42", "0,36 6,40 0,44")
    s.line(1.2 * STEEL, 3, "40,45 16,45 16,61 44,61 74,61 74,45 54,45", smooth=True)
    s.line(1.5 * STEEL, 3.5, "38,34 38,64", "45,34 45,64", "52,34 52,64")
    s.line(1.5 * STEEL, 1.5, "36,27 40,27 38,27 38,34", "43,27 47,27 45,27 45,34", "50,27 54,27 52,27 52,34")


@goods("9401.69", "wooden chairs", size=0.6, tilt=6)
def chair(s: Sketch) -> None:
    s.line(2.5 * ORGANIC, 4.5, "28,3 30,55 27,88", "58,3 60,55 60,88", "42,64 41,97", "74,64 76,97")
    s.line(2 * ORGANIC, 6, "29,8 58,8", "29,22 58,22", "30,36 59,36")
    s.plate(2 * ORGANIC, "27,52 62,52 78,62 78,68 39,68 27,58")


@goods("9303.30", "hunting rifles", size=0.95, tilt=20)
def rifle(s: Sketch) -> None:
    s.plate(3 * ORGANIC, "0,45 22,44 28,41 72,41 72,45 32,48 26,53 22,50 1,58")
    s.line(2.5 * STEEL, 2, "32,40 99,40 97,40 97,38", "38,35 38,40", "48,35 48,40")
    s.plate(2 * STEEL, "29,39 50,39 50,44 47,53 41,53 41,45 29,44", "30,32 51,33 57,31 57,37 51,36 30,36")
    s.disc(2 * STEEL, "34,48", 3.5, wall=1)


@goods("9302.00", "pistols", size=0.48, tilt=30)
def pistol(s: Sketch) -> None:
    s.box(2 * STEEL, "10,20 98,35", radius=2)
    s.plate(STEEL, "6,33 86,33 86,42 41,44 32,84 5,82 17,44", "91,20 93,16 96,20", "5,18 14,22 10,28")
    s.line(2 * STEEL, 2.5, "37,57 62,59 62,42", "48,43 46,49 50,53", smooth=True)
    s.line(STEEL, 3, "21,52 32,54", "19,59 30,61", "17,66 28,68", "15,73 26,75")


@goods("7310.10", "steel drums", size=0.46, tilt=1)
def drum(s: Sketch) -> None:
    s.turned(2.5 * STEEL, "32,2 32,98", wall=3)
    s.line(1.2 * STEEL, 3.5, "17,3 83,3", "17,34 83,34", "17,66 83,66", "17,97 83,97")
    s.box(STEEL, "28,3 38,9")


@goods("7311.00", "gas cylinders", size=0.7, tilt=5)
def cylinder(s: Sketch) -> None:
    s.turned(4 * STEEL, "4,13 10,16 15,22 17,30 17,90 13,96", wall=2.5)
    s.line(2 * STEEL, 3, "50,14 50,2", "43,2 57,2", "50,9 60,9", "38,97 62,97")


@goods("8450.11", "washing machines", size=0.55, tilt=1)
def washing_machine(s: Sketch) -> None:
    s.box(0.35 * STEEL, "10,1 90,99", radius=4)
    s.box(STEEL, "10,1 90,99", radius=4, wall=2)
    s.line(STEEL, 1.5, "11,20 89,20", "18,7 40,7 40,14 18,14 18,7")
    s.disc(2 * STEEL, "62,10 77,10", 4.5)
    s.disc(1.5 * STEEL, "50,58", 29, wall=6)
    s.disc(MINERAL, "50,58", 19)


@goods("8414.51", "electric fans", size=0.62, tilt=5)
def fan(s: Sketch) -> None:
    s.disc(1.5 * STEEL, "50,34", 33, wall=1.8)
    s.rays(0.7 * STEEL, "50,34", (0, 32), count=24, width=0.4)
    s.blob(2 * ORGANIC, "50,34 33,6 63,3 50,34", "50,34 83,33 70,61 50,34", "50,34 34,63 17,38 50,34")
    s.disc(2 * STEEL, "50,34", 6)
    s.plate(1.3 * STEEL, "48,34 52,34 53,91 70,95 70,99 30,99 30,95 47,91")


@goods("9405.29", "table lamps", size=0.5, tilt=6)
def lamp(s: Sketch) -> None:
    s.turned(5 * ORGANIC, "17,1 34,44", wall=4)
    s.disc(MINERAL, "50,25", 9)
    s.turned(3 * MINERAL, "4,33 3,52 13,62 17,73 12,86 7,92 18,96 18,99")
    s.line(STEEL, 1.5, "50,32 50,97", "33,1 67,1", "16,44 84,44")


@goods("9105.21", "wall clocks", size=0.46, tilt=25)
def clock(s: Sketch) -> None:
    s.disc(0.5 * ORGANIC, "50,50", 49)
    s.disc(2.5 * MINERAL, "50,50", 49, wall=5)
    s.rays(2 * STEEL, "50,50", (33, 41), count=12, width=2.5)
    s.line(2 * STEEL, 3.5, "32,38 50,50 74,30")


@goods("6601.99", "umbrellas", size=0.6, tilt=30)
def umbrella(s: Sketch) -> None:
    s.blob(1.2 * ORGANIC, "2,48 10,16 50,3 90,16 98,48 98,48 82,40 67,48 67,48 50,40 33,48 33,48 18,40 2,48")
    s.line(STEEL, 1, "2,48 10,10 90,10 98,48", "33,48 36,8 64,8 67,48", smooth=True)
    s.line(1.5 * STEEL, 2, "50,1 50,82")
    s.line(3 * ORGANIC, 4.5, "50,78 51,98 35,98 35,85", smooth=True)


@goods("7316.00", "ships' anchors", size=0.62, tilt=20)
def anchor(s: Sketch) -> None:
    s.disc(2.5 * STEEL, "50,9", 9, wall=3.5)
    s.line(2.5 * STEEL, 6.5, "50,20 50,92", "30,28 70,28", "14,66 24,94 76,94 86,66", smooth=True)
    s.plate(2.5 * STEEL, "10,53 26,69 6,75", "90,53 74,69 94,75")


@goods("7616.99", "aluminium ladders", size=0.88, tilt=12)
def ladder(s: Sketch) -> None:
    s.line(2.5 * MINERAL, 3, "38,2 38,98", "62,2 62,98")
    s.line(2 * MINERAL, 2.5, *(f"38,{y} 62,{y}" for y in range(11, 95, 13)))


@goods("8483.40", "gear wheels", size=0.44, tilt=30)
def gear(s: Sketch) -> None:
    s.rays(1.8 * STEEL, "50,50", (37, 49), count=12, width=11)
    s.disc(1.8 * STEEL, "50,50", 39, wall=12)
    s.rays(1.2 * STEEL, "50,50", (13, 28), count=5, width=8)
    s.disc(2 * STEEL, "50,50", 14, wall=7)


@goods("6911.10", "porcelain teapots", size=0.5, tilt=8)
def teapot(s: Sketch) -> None:
    s.turned(3.5 * MINERAL, "2,17 5,20 2,25 15,30 25,38 30,50 30,62 25,74 17,81 19,84", wall=4)
    s.blob(2 * MINERAL, "23,72 8,62 9,44 0,34 0,34 15,36 16,52 22,52")
    s.line(2 * MINERAL, 4.5, "76,43 97,34 99,62 77,70", "33,32 67,32", "33,82 67,82", smooth=True)


@goods("9506.51", "tennis rackets", size=0.66, tilt=35)
def racket(s: Sketch) -> None:
    s.line(2.5 * MINERAL, 3, "50,2 60,2 73,17 72,39 58,55 42,55 28,39 27,17 40,2 50,2", smooth=True)
    s.line(2.5 * MINERAL, 2.5, "37,48 50,72 63,48")
    s.line(3 * ORGANIC, 5.5, "50,73 50,97")
    s.line(2 * ORGANIC, 0.7, "36,9 36,46", "43,3 43,53", "50,2 50,55", "57,3 57,53", "64,9 64,46")
    s.line(2 * ORGANIC, 0.7, "34,11 66,11", "29,19 71,19", "28,27 72,27", "29,35 71,35", "33,43 67,43")


@goods("8213.00", "scissors", size=0.55, tilt=45)
def scissors(s: Sketch) -> None:
    s.plate(1.3 * STEEL, "28,1 53,46 64,73 59,75 44,50")
    s.plate(1.3 * STEEL, "72,1 47,46 36,73 41,75 56,50")
    s.disc(3.5 * ORGANIC, "33,85 67,85", 14, wall=5)


@goods("8205.20", "hammers", size=0.55, tilt=45)
def hammer(s: Sketch) -> None:
    s.line(3 * ORGANIC, 8, "50,8 50,95")
    s.plate(
        2.5 * STEEL, "24,3 34,3 36,6 44,2 62,2 74,8 82,22 70,15 58,15 56,23 44,23 42,15 36,15 34,19 24,19"
    )


@goods("0803.90", "bananas", size=0.48, tilt=30)
def bananas(s: Sketch) -> None:
    s.blob(
        1.8 * ORGANIC,
        "14,14 44,44 98,24 98,24 84,50 34,56 14,14",
        "14,14 32,62 92,62 92,62 68,82 18,66 14,14",
        "14,14 17,70 62,94 62,94 30,96 0,62 14,14",
    )
    s.line(3 * ORGANIC, 6, "15,19 12,7")


@goods("0303.42", "frozen tuna", size=0.72, tilt=15)
def tuna(s: Sketch) -> None:
    s.blob(2 * ORGANIC, "0,50 16,33 48,30 86,48 86,52 48,70 16,66 0,50")
    s.plate(1.5 * ORGANIC, "82,50 99,31 93,50 99,69", "34,33 48,20 50,35", "42,66 55,77 54,63")
    s.line(1.5 * MINERAL, 1, "20,50 86,50", *(f"{x + 4},41 {x},50 {x + 4},59" for x in range(26, 64, 6)))
    s.disc(3 * MINERAL, "12,47", 2.5)


@goods("9503.00", "teddy bears", size=0.5, tilt=20)
def teddy_bear(s: Sketch) -> None:
    s.disc(1.5 * ORGANIC, "50,24", 20)
    s.disc(1.5 * ORGANIC, "32,8 68,8 50,31", 8)
    s.blob(1.7 * ORGANIC, "50,40 70,42 74,88 26,88 30,42 50,40")
    s.line(1.5 * ORGANIC, 14, "33,50 16,62", "67,50 84,62", "38,80 25,92", "62,80 75,92")
    s.disc(3 * STEEL, "42,20 58,20 50,29", 2.5)
