"""Which of AudioSet's classes make each everyday tag."""

from soundscene.audio.windows import Window

WINDOW = Window(sample_rate=16_000, channels=1, samples=80_000)
THRESHOLD = 0.15

# A tag's score is the highest of its classes'. Those that also cover other tags are left out:
# "Water" is often rain, "Vehicle" is an aircraft too, and "Animal" is anything.
TAGS: dict[str, tuple[str, ...]] = {
    "aircraft": (
        "Aircraft", "Aircraft engine", "Jet engine", "Propeller, airscrew", "Helicopter",
        "Fixed-wing aircraft, airplane",
    ),
    "alarm": ("Alarm clock", "Car alarm", "Smoke detector, smoke alarm", "Fire alarm", "Buzzer"),
    "baby": ("Baby cry, infant cry", "Baby laughter", "Babbling"),
    "bells": ("Bell", "Church bell", "Change ringing (campanology)", "Bicycle bell", "Cowbell"),
    "birds": (
        "Bird", "Bird vocalization, bird call, bird song", "Chirp, tweet", "Squawk",
        "Pigeon, dove", "Coo", "Crow", "Caw", "Owl", "Hoot",
    ),
    "boat": ("Motorboat, speedboat", "Ship", "Foghorn"),
    "cat": ("Cat", "Meow", "Purr", "Caterwaul"),
    "chainsaw": ("Chainsaw",),
    "crowd": (
        "Crowd", "Chatter", "Hubbub, speech noise, speech babble", "Cheering", "Applause",
        "Children playing",
    ),
    "dog": ("Dog", "Bark", "Yip", "Bow-wow", "Howl", "Whimper (dog)"),
    "fire": ("Fire", "Crackle"),
    "footsteps": ("Walk, footsteps", "Run", "Shuffle"),
    "frogs": ("Frog", "Croak"),
    "gunshot": ("Gunshot, gunfire", "Machine gun", "Fusillade", "Artillery fire"),
    "horn": ("Vehicle horn, car horn, honking", "Toot", "Air horn, truck horn", "Train horn"),
    "insects": ("Insect", "Cricket", "Mosquito", "Fly, housefly", "Bee, wasp, etc."),
    "livestock": (
        "Livestock, farm animals, working animals", "Horse", "Neigh, whinny", "Cattle, bovinae",
        "Moo", "Pig", "Oink", "Goat", "Bleat", "Sheep", "Chicken, rooster", "Cluck",
        "Crowing, cock-a-doodle-doo",
    ),
    "machinery": (
        "Power tool", "Drill", "Jackhammer", "Sawing", "Sanding", "Hammer", "Lawn mower",
        "Heavy engine (low frequency)", "Mechanical fan", "Air conditioning", "Vacuum cleaner",
    ),
    "music": ("Music", "Musical instrument", "Singing"),
    "rain": ("Rain", "Raindrop", "Rain on surface"),
    "siren": (
        "Siren", "Civil defense siren", "Emergency vehicle", "Police car (siren)",
        "Ambulance (siren)", "Fire engine, fire truck (siren)",
    ),
    "speech": ("Speech", "Conversation", "Child speech, kid speaking", "Shout"),
    "thunder": ("Thunder", "Thunderstorm"),
    "traffic": (
        "Motor vehicle (road)", "Traffic noise, roadway noise", "Car", "Car passing by", "Truck",
        "Bus", "Motorcycle",
    ),
    "train": (
        "Train", "Rail transport", "Railroad car, train wagon", "Train wheels squealing",
        "Subway, metro, underground",
    ),
    "water": ("Stream", "Waterfall", "Ocean", "Waves, surf", "Gurgling", "Trickle, dribble"),
    "wind": ("Wind", "Wind noise (microphone)", "Rustling leaves"),
}  # fmt: skip
# YAMNet takes any distant rumble for thunder, once it is brought to the usual level.
THRESHOLDS = dict.fromkeys(TAGS, THRESHOLD) | {"thunder": 0.6}
